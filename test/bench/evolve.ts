// Runs a badly tuned flock for real, evolves it, and runs it for real again.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Sandbox } from '../support/sandbox.ts'

const RUNS = 6
const work = (seconds: number) =>
  `sleep $(awk "BEGIN { srand($$); print ${seconds} * (0.8 + 0.4 * rand()) }")`
const plain = (name: string, seconds: number, needs = '') =>
  `[task.${name}]\nrun = '${work(seconds)}'\n${needs && `needs = ["${needs}"]\n`}`
const editing = (name: string, seconds: number) =>
  `[task.${name}]\nrun = '${work(seconds)}; echo ${name} > version.txt'\nworktree = true\nattempts = 2\n`

// The long chain comes last in the file, and the two tasks that edit one line run side by side.
const FLOCK = [
  '[flock]\nparallel = 2\napprove = "auto"\ncheck = "test -s version.txt"\n',
  editing('bump', 1),
  editing('stamp', 1.5),
  ...['lint', 'docs', 'licences'].map((name) => plain(name, 1)),
  plain('build', 2),
  plain('test', 2, 'build'),
  plain('package', 2, 'test'),
].join('\n')

const box = new Sandbox()

async function measure(title: string) {
  const stats = []
  for (let run = 0; run < RUNS; run++) {
    const { id } = await box.json('run', '--wait')
    stats.push(JSON.parse(readFileSync(join(box.home, 'episodes', `${id}.json`), 'utf8')).wake_stats)
  }
  const times = stats.map(({ duration_ms }) => duration_ms / 1000).sort((a, b) => a - b)
  const median = (times[RUNS / 2 - 1] + times[RUNS / 2]) / 2
  const conflicts = stats.reduce((sum, one) => sum + one.conflicts, 0)
  console.log(
    `${title}: median ${median.toFixed(1)} s (${times[0].toFixed(1)} to ${times.at(-1).toFixed(1)}), ${conflicts} conflicts in ${RUNS} runs\n`,
  )
}

try {
  box.repository({ 'version.txt': '0\n', 'flock.toml': FLOCK })
  await measure('Really run, before')
  console.log((await box.flk('evolve', '--write')).stdout)
  await measure('Really run, after')
} finally {
  await box.dispose()
}
