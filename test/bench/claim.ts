// What a claim costs in a large repository. FLOCK_BENCH_FILES gives the sizes to try.
import { execFileSync } from 'node:child_process'
import { setTimeout as delay } from 'node:timers/promises'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import { commitFiles } from '../support/files.ts'
import { Sandbox } from '../support/sandbox.ts'

const SIZES = (process.env.FLOCK_BENCH_FILES ?? '500,50000').split(',').map(Number)
const FLOCK = `[flock]\ncheck = "true"\n[task.a]\nrun = "touch a"\nworktree = true\n[task.b]\nrun = "touch b"\nworktree = true\n`
const lines = (count: number, word: string) =>
  Array.from({ length: count }, (_, n) => `${word} ${n}\n`).join('')

/** Writes the history as one pack, as a clone would have it. */
function fill(box: Sandbox, size: number) {
  const data = (text: string) => `data ${text.length}\n${text}\n`
  const file = (path: string, text: string) => `M 644 inline ${path}\n${data(text)}`
  const files = Array.from({ length: size }, (_, n) =>
    file(`src/${n % 500}/${n}.txt`, lines(20, `file ${n}`)),
  )
  const head = `commit refs/heads/main\ncommitter Developer <developer@example.com> 0 +0000\n${data('Start')}`
  box.git('init', '-b', 'main')
  const input = head + file('flock.toml', FLOCK) + files.join('')
  execFileSync('git', ['fast-import', '--quiet'], { cwd: box.project, env: box.env, input })
  box.git('reset', '--quiet', '--hard')
}

for (const size of SIZES) {
  const box = new Sandbox()
  const seconds: Record<string, number> = {}
  const time = async <T>(what: string, work: () => Promise<T>) => {
    const began = performance.now()
    const result = await work()
    seconds[what] = Math.round(performance.now() - began) / 1000
    return result
  }
  try {
    fill(box, size)
    await box.json('claim', 'list')
    const { call, close } = await connectHost(new Home(box.home))
    const allReady = async () => {
      for (; ; await delay(20)) {
        const claims = await call('claim.list', {})
        if (claims.length === 2 && claims.every(({ state }) => state === 'ready')) return claims
      }
    }
    const run = await time('two new worktrees, claims and first checks', async () => {
      const started = await box.json('run')
      await allReady()
      return started.id
    })
    const { folder } = (await call('branch.status', { run })).worktrees[0]
    box.write({ 'src/0/0.txt': lines(10_000, 'new') }, folder)
    const { id } = await time('claim', () => call('claim.propose', { summary: 'Ten thousand lines', folder }))
    const claims = await time('check, in a reused checkout', allReady)
    const { from, to } = await time('list of files', () => call('diff.claim', { claim: id }))
    await time('patch of 10,000 lines', () => call('diff.patch', { run, from, to, path: 'src/0/0.txt' }))
    for (const [index, { id: claim, digest }] of claims.entries()) {
      const what = index === 0 ? 'landing with no merge' : 'first landing with a merge and a check'
      await time(what, () => call('claim.approve', { claim, digest }))
    }
    await time('flk merge, fast-forward', () => call('branch.merge', { run }))
    box.git('reset', '--quiet', '--hard', 'ORIG_HEAD')
    commitFiles(box, { newer: '' })
    await time('flk merge, with a merge commit and its check', () => call('branch.merge', { run }))
    close()
    console.log(`${size} files, in seconds:`, seconds)
  } finally {
    await box.dispose()
  }
}
