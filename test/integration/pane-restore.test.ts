import { spawnSync } from 'node:child_process'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { withParrot } from '../support/parrot.ts'
import { test } from '../support/panes.ts'
import type { Sandbox } from '../support/sandbox.ts'

const SECRET = 'value-of-an-api-key'

/** Adds the parrot, which here runs `prologue` first. */
function createParrot(box: Sandbox, prologue: string) {
  const parrot = withParrot(box)
  const program = join(parrot.bin, 'parrot')
  writeFileSync(program, readFileSync(program, 'utf8').replace('\n', `\n${prologue}\n`))
  return parrot
}

const REPORT_ACCOUNT =
  'PARROT_CONFIG="${CLAUDE_CONFIG_DIR-unset} ${CODEX_HOME-unset} ${PARROT_PROFILE-unset}"'
const readScreen = async (box: Sandbox, id: string) => (await box.json('pane', 'read', id)).text

test('a resume has the account variables of its launch, and no secret is stored', async ({ box }) => {
  const parrot = createParrot(box, REPORT_ACCOUNT)
  const manifest = readFileSync(join(box.home, 'agents/parrot.toml'), 'utf8')
  box.write({ 'agents/parrot.toml': `${manifest}account_env = ["PARROT_PROFILE"]\n` }, box.home)
  const { id } = await box.json('pane', 'start', '--no-record')
  const line = `export PARROT_PROFILE=work; ANTHROPIC_API_KEY=${SECRET} CLAUDE_CONFIG_DIR=/second parrot\r`
  await box.json('pane', 'send', id, line)
  await parrot.started()
  await parrot.hook(id, { last_assistant_message: 'La.' })
  await expect.poll(() => parrot.conversation(id)).toMatchObject({ last_reply: 'La.' })
  await box.json('stop')
  Object.assign(box.env, { CLAUDE_CONFIG_DIR: '/other', CODEX_HOME: '/other' })

  const resumed = await box.json('agent', 'resume', id)
  expect((await parrot.started()).config).toBe('/second unset work')
  for (const command of [
    ['agent', 'resume'],
    ['pane', 'restart'],
  ]) {
    await box.json('pane', 'send', resumed.id, 'bye\r')
    await box.json('pane', 'wait', resumed.id, '--until', 'exited')
    await box.json(...command, resumed.id)
    expect((await parrot.started()).config).toBe('/second unset work')
  }
  expect(spawnSync('grep', ['-rlF', SECRET, box.home], { encoding: 'utf8' })).toMatchObject({ status: 1 })

  box.write({ 'agents/parrot.toml': `${manifest}account_env = ["PARROT_API_KEY"]\n` }, box.home)
  expect((await box.flk('agent', 'start', 'parrot')).stderr).toContain('must not be a credential')
})

test("an interrupted agent's last screen is its conversation, and its history has the exit message", async ({
  box,
}) => {
  const onSignal = `trap 'printf "\\033[?1049lResume this session\\n"; exit' HUP TERM`
  createParrot(box, `${onSignal}; printf '\\033[?1049hThe conversation'`)
  const { id } = await box.json('agent', 'start', 'parrot')
  await expect.poll(() => readScreen(box, id)).toBe('The conversation')

  await box.json('stop')

  expect(await readScreen(box, id)).toBe('The conversation')
  expect((await box.json('pane', 'read', id, '--all')).text).toContain('Resume this session')
  await box.json('pane', 'restart', id)
  await expect.poll(() => readScreen(box, id)).toBe('The conversation')
  process.kill((await box.json('pane', 'list'))[0].pid, 'SIGTERM')
  await box.json('pane', 'wait', id, '--until', 'exited')
  expect(await readScreen(box, id)).toBe('Resume this session')
})

test('after a crash a shell restarts in its last directory, or in its first if that is gone', async ({
  box,
}) => {
  box.write({ 'kept/README.md': '', 'deleted/README.md': '' })
  for (const name of ['kept', 'deleted']) {
    await box.json('pane', 'start', '--name', name)
    await box.json('pane', 'send', name, `cd ${name}\r`)
  }
  await expect
    .poll(() => box.json('pane', 'list'))
    .toMatchObject(['kept', 'deleted'].map((name) => ({ shell_cwd: join(box.project, name) })))
  await box.kill('pane_host_pid')
  await box.json('pane', 'wait', 'deleted', '--until', 'exited')
  rmSync(join(box.project, 'deleted'), { recursive: true })

  expect(await box.json('pane', 'restart', 'deleted')).toMatchObject({ cwd: box.project })
  await box.json('pane', 'restart', 'kept')
  await box.json('pane', 'send', 'kept', 'echo "in $PWD."\r')
  await expect.poll(() => readScreen(box, 'kept')).toContain(`in ${join(box.project, 'kept')}.`)
})

test.for([
  ['true', false],
  ['exec bash -l', false],
  ['exec cat', true],
  ["exec bash -c 'read line; read line; read line'", true],
] as const)('after `%s` a shell pane is busy: %s', async ([line, expected], { box, flock }) => {
  const { id } = await box.json('pane', 'start')
  await box.json('pane', 'send', id, `echo "started $((1 + 1))"; ${line}\r`)
  await expect.poll(() => readScreen(box, id)).toContain('started 2')
  if (!expected) {
    await box.json('pane', 'send', id, 'echo "prompt $((2 + 2))"\r')
    await expect.poll(() => readScreen(box, id)).toContain('prompt 4')
  }
  await expect.poll(() => flock.call('pane.busy', { pane: id })).toBe(expected)
})
