import { execFileSync } from 'node:child_process'
import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { commitFiles, read, readCheckoutState, writeScript } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { note } from '../support/runs.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const writeHook = (box: Sandbox, name: string, script: string) =>
  writeScript(join(box.project, '.git/hooks', name), script)
const REFUSE_FORBIDDEN = 'if git diff --cached | grep -q ^+FORBIDDEN; then echo forbidden word; exit 1; fi'

function enableSigning(box: Sandbox) {
  const key = join(box.root, 'key')
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key])
  box.write({ signers: `developer@example.com ${read(`${key}.pub`)}` }, box.root)
  const settings = {
    'gpg.format': 'ssh',
    'gpg.ssh.allowedSignersFile': join(box.root, 'signers'),
    'user.signingKey': key,
    'commit.gpgSign': 'true',
  }
  for (const [name, value] of Object.entries(settings)) box.git('config', '--global', name, value)
  return key
}

test('every commit that reaches the developer’s branch is signed, through conflicts, updates and merges', async ({
  box,
}) => {
  enableSigning(box)
  box.repository({ shared: 'base\n' })
  const run = await startRun(
    box,
    {},
    { first: 'echo first > shared', second: 'echo second > shared', third: 'touch c', fourth: 'touch d' },
  )
  await run.approve('first')
  await run.approve('third')
  await run.approve('second')
  await run.revise('second', { shared: 'both\n' })
  await run.approve('second')
  commitFiles(box, { newer: '' })
  await box.json('update', run.id)
  await run.approve('fourth')
  commitFiles(box, { newest: '' })
  await box.json('merge', run.id)
  box.write({ mine: '' })
  const { id } = await box.json('propose', '--summary', 'Mine')
  await box.json('claim', 'approve', id)
  await box.json('commit-here', id, '-m', 'Reworded')
  expect(box.git('ls-files').split('\n')).toEqual([
    'c',
    'd',
    'flock.toml',
    'mine',
    'newer',
    'newest',
    'shared',
  ])
  expect(new Set(box.git('log', '--format=%G?').split('\n'))).toEqual(new Set(['G']))
})

test('a landing that cannot be signed is held with the cause, and goes on when it is approved again', async ({
  box,
}) => {
  box.repository()
  const key = enableSigning(box)
  renameSync(key, `${key}.away`)
  const run = await startRun(box, {}, { work: 'touch a' })
  expect(await run.approve('work')).toMatchObject({
    needs_you: true,
    why: expect.stringContaining('could not sign'),
  })
  renameSync(`${key}.away`, key)
  expect(await run.approve('work')).toMatchObject({ state: 'committed' })
})

test('a hook that fails blocks a claim as a check does, and can be run again or dismissed', async ({
  box,
}) => {
  box.repository()
  writeHook(box, 'pre-commit', `test -e ~/lenient || ${REFUSE_FORBIDDEN}`)
  writeHook(box, 'post-commit', 'touch ~/post-commit')
  const run = await startRun(box, {}, { dismissed: 'echo FORBIDDEN > a', repeated: 'echo FORBIDDEN > b' })
  const blocked = await run.approve('dismissed')
  expect(blocked).toMatchObject({
    state: 'blocked',
    why: 'The git commit hooks failed with exit code 1.',
    checks: [{ state: 'failed', output: expect.stringContaining('forbidden word') }],
  })
  expect(run.files()).toEqual(['README.md'])
  await box.json('claim', 'dismiss', blocked.id, blocked.checks[0].id, '--reason', 'It is a fixture')
  await run.claim('dismissed', 'committed')

  const { id } = await run.approve('repeated')
  expect(await box.flk('check', id)).toMatchObject({ code: 1 })
  box.write({ lenient: '' }, box.env.HOME)
  expect(await box.json('check', id)).toMatchObject({ state: 'passed' })
  expect([run.files(), note(box, 'post-commit')]).toEqual([['README.md', 'a', 'b'], undefined])
})

test.for([
  ['stages', 'echo formatted > a; git add a'],
  ['does not stage', 'echo formatted > a'],
])(
  'a hook that rewrites a file and %s it blocks the claim, and shows the rewrite',
  async ([, script], { box }) => {
    box.repository()
    writeHook(box, 'pre-commit', script)
    const run = await startRun(box, { check: 'true' }, { work: 'echo sloppy > a' })
    const blocked = await run.approve('work')
    expect([blocked.state, blocked.checks.at(-1).output]).toEqual([
      'blocked',
      expect.stringContaining('-sloppy\n+formatted'),
    ])
    const { digest } = await run.revise('work', { a: 'formatted\n' })
    await run.approve('work')
    expect(box.git('rev-parse', `${run.branch}^{tree}`)).toBe(digest)
  },
)

test('a message that a hook refuses can be reworded, and what a hook adds to it stays', async ({ box }) => {
  box.repository()
  writeHook(box, 'commit-msg', 'grep -q "^feat: " "$1" && printf "\\nChange-Id: I1\\n" >> "$1"')
  const run = await startRun(box, {}, { work: 'touch a' })
  const { id, state } = await run.approve('work')
  expect(state).toBe('blocked')
  await box.json('reword', id, 'feat: add $(a)\n\n# Kept')
  await run.claim('work', 'committed')
  expect(box.git('log', '-1', '--format=%B', run.branch)).toBe('feat: add $(a)\n\n# Kept\n\nChange-Id: I1')
})

test('hooks come from the developer’s checkout, run after setup without CI, and have no authority', async ({
  box,
}) => {
  box.repository({ '.gitignore': '.hooks\ninstalled\n' })
  box.git('config', 'core.hooksPath', '.hooks')
  writeScript(join(box.project, '.hooks/pre-commit'), 'echo "CI=$CI $(cat installed)"; flk claim freeze c1')
  const run = await startRun(
    box,
    { setup: 'echo linter > installed' },
    { work: 'mkdir .hooks; echo true > .hooks/pre-commit; git add -f .hooks' },
  )
  expect((await run.approve('work')).checks[0].output).toMatch(/CI= linter\n.*Only the developer/)
})

test('an update commits no work that a hook refuses, and a merge hook refuses a merge', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { good: 'touch a', bad: 'echo FORBIDDEN > b' })
  await run.claim('bad', 'ready')
  await run.approve('good')
  commitFiles(box, { newer: '' })
  writeHook(box, 'pre-commit', REFUSE_FORBIDDEN)
  expect((await box.json('update', run.id)).message).toContain(
    'bad was not updated, because the git commit hooks',
  )
  expect(box.git('log', '--branches', '--format=%h', '--', 'b')).toBe('')

  commitFiles(box, { newest: '' })
  writeHook(box, 'pre-merge-commit', 'echo no merges on Friday; exit 1')
  const before = readCheckoutState(box)
  expect((await box.flk('merge', run.id)).stderr).toContain('no merges on Friday')
  expect(readCheckoutState(box)).toEqual(before)
})

test.for([
  ['a tracked directory', '.githooks', '..'],
  ['the git directory', '.git/hooks', '../..'],
])(
  'a hook in %s that finds the project from its own path works on the claim, on the run’s branch',
  async ([, directory, top], { box }) => {
    const script = `cd "$(dirname "$0")/${top}"; git symbolic-ref --short HEAD; cat notes; echo > notes; exit 1`
    box.git('init', '-b', 'main')
    writeScript(join(box.project, directory, 'pre-commit'), 'exit 0')
    box.repository({ notes: 'committed\n' })
    box.git('config', 'core.hooksPath', directory)
    writeScript(join(box.project, directory, 'pre-commit'), script)
    box.write({ notes: 'uncommitted\n' })
    const run = await startRun(box, {}, { work: 'echo claimed > notes' })
    expect((await run.approve('work')).checks[0].output).toContain(`${run.branch}\nclaimed\n`)
    expect(read(box.project, 'notes')).toBe('uncommitted\n')
  },
)

test('a merge whose message a hook refuses takes another', async ({ box }) => {
  box.repository()
  const run = await startRun(box, {}, { work: 'touch a' })
  await run.approve('work')
  commitFiles(box, { newer: '' })
  writeHook(box, 'commit-msg', 'grep -q ^SHOP- "$1"')
  expect((await box.flk('merge', run.id)).stderr).toContain('--message gives the merge commit another')
  await box.json('merge', run.id, '-m', 'SHOP-1 Merge a')
  expect(box.git('log', '-1', '--format=%s')).toBe('SHOP-1 Merge a')
})

test('a hook that waits for input is in Needs you until it is answered', async ({ box }) => {
  box.repository()
  writeHook(box, 'prepare-commit-msg', 'echo Subject?; head -1 /dev/tty > "$1"')
  const run = await startRun(box, {}, { work: 'touch a' })
  const approving = run.approve('work')
  const findPrompt = async () => (await box.json('needs')).find(({ id }) => id.startsWith('hook:'))
  await expect.poll(findPrompt, { timeout: 90_000, interval: 2000 }).toBeDefined()
  await box.json('pane', 'send', (await findPrompt()).pane, 'Typed by hand\r')
  await approving
  expect([box.git('log', '-1', '--format=%s', run.branch), await findPrompt()]).toEqual([
    'Typed by hand',
    undefined,
  ])
})
