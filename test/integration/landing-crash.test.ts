import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { connect } from '../../core/store/database.ts'
import { read } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

/**
 * Puts a `git` on the host's PATH that can kill the host at one chosen call, before or after making it.
 * Each step of a landing lies between two such calls.
 */
function tripwire(box: Sandbox) {
  const wire = join(box.root, 'wire')
  const script = `#!/bin/sh
if test -e ${wire} && { read -r when; read -r pattern; } < ${wire} && case "$*" in *$pattern*) rm ${wire};; *) false;; esac; then
  test "$when" = before || /usr/bin/git "$@"
  kill -9 $PPID
  exit 1
fi
exec /usr/bin/git "$@"
`
  box.write({ 'bin/.keep': '' }, box.root)
  writeFileSync(join(box.root, 'bin/git'), script, { mode: 0o755 })
  box.env.PATH = `${box.root}/bin:${box.env.PATH}`
  return async (when: string, pattern: string, act: () => Promise<unknown>) => {
    writeFileSync(wire, `${when}\n${pattern}\n`)
    await expect(act()).rejects.toThrow('The host stopped.')
    await box.json('claim', 'list')
  }
}

const STEPS = [
  ['after', 'commit-tree'],
  ['after', 'merge --no-ff'],
  ['after', 'rev-list'],
  ['after', 'clean --quiet'],
  ['before', 'update-ref -m flock --stdin'],
  ['after', 'update-ref -m flock --stdin'],
]

test(
  'whichever step of a landing the host is killed at, the claim lands exactly once',
  { timeout: 300_000 },
  async ({ box }) => {
    box.repository()
    const killAt = tripwire(box)
    const names = ['first', ...STEPS.map((_, index) => `t${index}`)]
    const run = await startRun(
      box,
      { check: 'true' },
      Object.fromEntries(names.map((name) => [name, `touch ${name}`])),
    )
    for (const name of names) await run.claim(name, 'ready')
    await run.approve('first')
    for (const [index, [when, pattern]] of STEPS.entries()) {
      await run.freed(names[index])
      await killAt(when, pattern, () => run.approve(`t${index}`))
      const { landing } = await run.claim(`t${index}`, 'committed')
      expect(box.git('rev-parse', run.branch)).toBe(landing.commit)
    }
    expect(run.files()).toEqual(['README.md', ...names])
    expect(box.git('rev-list', '--count', '--no-merges', `main..${run.branch}`)).toBe(String(names.length))
    expect(box.git('reflog', run.branch).split('\n')).toHaveLength(names.length + 1)
    expect((await box.json('branch', run.id)).landed).toHaveLength(names.length)
    expect(await run.call('run.wait', { run: run.id })).toMatchObject({ state: 'accepted' })
    expect((await box.flk('audit')).code).toBe(0)
  },
)

test('a host that died between committing a claim and journalling the step finishes it', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { first: 'touch a', second: 'touch b' })
  await run.claim('second', 'ready')
  await run.occupy('first')
  const { id } = await run.approve('first')
  await box.kill()
  // No git call lies between those two, but the journal up to there is all that such a crash would leave.
  const journal = connect(join(box.home, 'journal.db'))
  journal.exec(`DELETE FROM events WHERE seq >= (SELECT seq FROM events WHERE type = 'branch.advanced');
    UPDATE sqlite_sequence SET seq = (SELECT max(seq) FROM events) WHERE name = 'events'`)
  journal.close()
  expect(await box.json('branch', run.id)).toMatchObject({
    landed: [id],
    tip: box.git('rev-parse', run.branch),
  })
  await run.approve('second')
  expect(await run.call('run.wait', { run: run.id })).toMatchObject({ state: 'accepted' })
  expect(run.files()).toEqual(['README.md', 'a', 'b'])
})

test('a host that is killed while it hands a conflict back loses none of the author’s work', async ({
  box,
}) => {
  box.repository({ shared: 'base\n' })
  const killAt = tripwire(box)
  const run = await startRun(
    box,
    {},
    { first: 'echo first > shared', second: 'echo second > shared; touch more' },
  )
  await run.claim('second', 'ready')
  await run.approve('first')
  await run.freed('first')
  await killAt('after', 'reset --quiet [0-9a-f]', () => run.approve('second'))
  await run.claim('second', 'blocked')
  expect(read(await run.folderOf('second'), 'shared')).toMatch(/second\n={7}\nfirst/)
  await run.revise('second', { shared: 'both\n' })
  await run.approve('second')
  expect([run.files(), run.show('shared')]).toEqual([['more', 'shared'], 'both'])
})

test('a check outlives a killed host and is not run again, while one that `flk stop` ended is', async ({
  box,
}) => {
  box.repository()
  const check = `echo ran >> ${box.root}/runs; until test -e ${box.root}/go; do sleep 0.05; done`
  const run = await startRun(box, { check }, { work: 'touch a' })
  const runs = () => (existsSync(`${box.root}/runs`) ? read(box.root, 'runs') : '')
  await expect.poll(runs).toBe('ran\n')
  await box.json('stop')
  await box.json('claim', 'list')
  await expect.poll(runs).toBe('ran\nran\n')
  const reported = async () => (await run.claim('work', 'open')).checks[0].pane
  await expect
    .poll(async () => {
      const [id, panes] = [await reported(), await run.call('pane.list', { all: true })]
      return panes.find((pane) => pane.id === id).exited_at
    })
    .toBeNull()
  await box.kill()
  box.write({ go: '' }, box.root)
  await box.json('claim', 'list')
  expect((await run.claim('work', 'ready')).critiques).toEqual([])
  expect(runs()).toBe('ran\nran\n')
})
