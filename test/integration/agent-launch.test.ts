import { spawnSync } from 'node:child_process'
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { ID, withParrot } from '../support/parrot.ts'
import { FLK } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

function answer(id: string, output_tokens: number) {
  const usage = {
    input_tokens: 10,
    cache_creation_input_tokens: 5,
    cache_read_input_tokens: 100,
    output_tokens,
  }
  return `${JSON.stringify({ type: 'assistant', message: { id, model: 'polly-2', usage } })}\n`
}

test("an agent gets Flock's additions beside the user's arguments and config, and its prompt as it is", async ({
  box,
}) => {
  const parrot = withParrot(box)
  box.env.PARROT_CONFIG = '{"plugins":["mine"],"colour":"green"}'
  const prompt = `--it's "$(touch owned)" $& \`id\` {files}`
  await box.json('agent', 'start', 'parrot', `--prompt=${prompt}`, '--', '--model', 'two words')

  expect(await parrot.started()).toEqual({
    args: [parrot.hooks, '--model', 'two words', '--', prompt],
    config: '{"plugins":["mine","flock"],"colour":"green"}',
  })
  expect(readFileSync(join(box.home, 'launch/parrot/hooks.txt'), 'utf8')).toBe('Squawk.')
})

test('an agent that is unknown or not installed is refused, and no pane starts', async ({ box }) => {
  const parrot = withParrot(box)
  rmSync(join(parrot.bin, 'parrot'))

  expect(await box.flk('pane', 'start', '--agent', 'parot')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean "parrot"?'),
  })
  expect(await box.flk('pane', 'start', '--agent', 'parot', '--', 'cat')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean "parrot"?'),
  })
  expect(await box.flk('pane', 'start', '--agent', 'parrot')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Parrot is not installed'),
  })
  expect(await box.json('pane', 'list')).toEqual([])
})

for (const [shell, file, line, ...options] of [
  ['bash', '.bash_profile', 'PATH=BIN:/usr/bin:/bin', '-l'],
  ['bash', '.profile', 'PATH=BIN:/usr/bin:/bin', '--login', '-i'],
  ['zsh', '.zprofile', 'PATH=BIN:/usr/bin:/bin', '--login'],
  ['bash', '.bashrc', 'PATH=BIN:/usr/bin:/bin'],
  ['zsh', '.zshrc', 'PATH=BIN:/usr/bin:/bin'],
  ['fish', '.config/fish/config.fish', 'set -x PATH BIN /usr/bin /bin'],
]) {
  const path = ['/bin', '/usr/bin'].map((folder) => join(folder, shell)).find(existsSync)
  test.skipIf(!path)(
    `an agent typed into ${shell} gets the additions although ${file} sets PATH`,
    async ({ box }) => {
      const parrot = withParrot(box)
      box.env.SHELL = path!
      box.write({ [file]: `${line.replace('BIN', parrot.bin)}\nalias polly='parrot --loud'\n` }, box.env.HOME)
      const command = options.length > 0 ? ['--', shell, ...options] : []
      const { id } = await box.json('pane', 'start', ...command)
      await box.json('pane', 'send', id, 'polly\r')

      expect((await parrot.started()).args).toEqual([parrot.hooks, '--loud'])
    },
  )
}

test('a subcommand, a pipe and an agent whose manifest has broken run as they were typed', async ({
  box,
}) => {
  const parrot = withParrot(box)
  const { id } = await box.json('pane', 'start')
  const typed = async (line: string) => {
    await box.json('pane', 'send', id, `${line}\r`)
    const started = await parrot.started()
    await box.json('pane', 'send', id, 'bye\r')
    return started
  }

  expect(await typed('parrot login')).toEqual({ args: ['login'], config: '' })
  expect(await typed('parrot hello | cat')).toEqual({ args: ['hello'], config: '' })
  box.write({ 'agents/parrot.toml': 'label =' }, box.home)
  expect(await typed('parrot hello')).toEqual({ args: ['hello'], config: '' })
})

test('tokens follow a growing transcript, and what hooks said while the host was dead is not lost', async ({
  box,
}) => {
  const parrot = withParrot(box)
  const transcript_path = join(box.root, 'transcript.jsonl')
  writeFileSync(
    transcript_path,
    `${answer('m1', 1)}not JSON\n${answer('m1', 7)}${answer('m2', 30).slice(0, 20)}`,
  )
  const { id } = await box.json('pane', 'start', '--agent', 'parrot')
  await parrot.hook(id, { transcript_path, last_assistant_message: 'One.' })
  await expect
    .poll(() => parrot.conversation(id))
    .toMatchObject({ conversation_id: ID, last_reply: 'One.', tokens: { input: 15, cached: 100, output: 7 } })

  await box.kill()
  appendFileSync(transcript_path, answer('m2', 30).slice(20))
  const hook = spawnSync(process.execPath, [FLK, 'hook', 'parrot'], {
    env: { ...box.env, FLOCK_CONVERSATION: join(box.home, 'conversations', `${id}.jsonl`) },
    input: JSON.stringify({ hook_event_name: 'Stop', session_id: ID, last_assistant_message: 'Two.' }),
  })
  expect(hook.status).toBe(0)
  expect((await box.json('status')).host_pid).toBe(null)

  expect(await parrot.conversation(id)).toMatchObject({
    last_reply: 'Two.',
    model: 'polly-2',
    tokens: { input: 30, cached: 200, output: 37 },
  })
})

test('flk hook succeeds in silence whatever it is given', ({ box }) => {
  for (const [input, log] of [
    ['not JSON', join(box.root, 'log')],
    ['{}', join(box.root, 'no such folder', 'log')],
    ['{}', ''],
  ]) {
    const env = { ...box.env, FLOCK_CONVERSATION: log }
    const hook = spawnSync(process.execPath, [FLK, 'hook', 'parrot'], { env, input, encoding: 'utf8' })
    expect(hook).toMatchObject({ status: 0, stdout: '', stderr: '' })
  }
})

test('after a stop a conversation resumes in its pane, once, with its options and without its prompt', async ({
  box,
}) => {
  const parrot = withParrot(box)
  const { id } = await box.json('agent', 'start', 'parrot', '--prompt', 'Sing.', '--', '--model', 'polly')
  await parrot.started()
  expect((await box.flk('agent', 'resume', id)).stderr).toContain('knows of no conversation')
  await parrot.hook(id, { last_assistant_message: 'La.' })
  await expect.poll(() => parrot.conversation(id)).toMatchObject({ last_reply: 'La.', resumable: false })
  expect((await box.flk('agent', 'resume', id)).stderr).toContain('still has that conversation open')

  await box.json('stop')
  expect(await parrot.conversation(id)).toMatchObject({ resumable: true })
  const both = await Promise.all([box.flk('agent', 'resume', id), box.flk('agent', 'resume', id)])

  expect(both.map(({ stdout }) => stdout).sort()).toEqual(['', `${id}\n`])
  expect((await parrot.started()).args).toEqual([parrot.hooks, '--again', ID, '--model', 'polly'])
  expect(await parrot.conversation(id)).toMatchObject({ last_reply: 'La.', resumable: false })
})

test("a prune deletes an ended agent's replies, recorded or not, and it can still be resumed", async ({
  box,
}) => {
  const parrot = withParrot(box)
  const { id } = await box.json('pane', 'start', '--no-record', '--agent', 'parrot')
  const log = join(box.home, 'conversations', `${id}.jsonl`)
  const prune = (...filter: string[]) => box.json('recording', 'prune', ...filter)
  await parrot.started()
  await parrot.hook(id, { last_assistant_message: 'La.' })
  await expect.poll(() => parrot.conversation(id)).toMatchObject({ last_reply: 'La.' })
  await prune('--pane', id)
  await box.json('stop')
  await prune('--older-than', '1h')
  expect((await prune('--pane', id, '--dry-run')).stored_bytes).toBeGreaterThanOrEqual(
    readFileSync(log).length,
  )

  await prune('--older-than', '1ms')
  expect(existsSync(log)).toBe(false)
  expect(await parrot.conversation(id)).toMatchObject({ last_reply: null, resumable: true })

  await box.json('agent', 'resume', id)
  expect((await parrot.started()).args).toEqual([parrot.hooks, '--again', ID])
  await parrot.hook(id, { last_assistant_message: 'Li.' })
  await expect.poll(() => parrot.conversation(id)).toMatchObject({ last_reply: 'Li.' })
})

test('an agent that outlives the pane host is not resumed beside itself', async ({ box }) => {
  const parrot = withParrot(box)
  appendFileSync(
    join(parrot.bin, 'parrot'),
    'trap "" HUP TERM; touch "$HOME/deaf"; while [ -e "$HOME/deaf" ]; do sleep 0.1; done\n',
  )
  const { id } = await box.json('pane', 'start', '--agent', 'parrot')
  await parrot.hook(id, {})
  await box.json('pane', 'send', id, 'bye\r')
  await expect.poll(() => existsSync(join(box.env.HOME, 'deaf'))).toBe(true)
  const [{ pid }] = await box.json('pane', 'list')
  const alive = () =>
    spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout.match(/[RSD]/)

  await box.kill('pane_host_pid')
  await box.json('pane', 'wait', id, '--until', 'exited')
  const resumed = await box.flk('agent', 'resume', id)

  // The next pane host may have ended it by now. Either way there are never two.
  if (resumed.code === 0) expect(alive()).toBe(null)
  else expect(resumed.stderr).toContain('still has that conversation open')
})

test('an agent that was typed into a shell resumes in a pane of its own, in its folder', async ({ box }) => {
  const parrot = withParrot(box)
  box.write({ 'api/README.md': '' })
  const shell = await box.json('pane', 'start')
  await box.json('pane', 'send', shell.id, 'cd api && parrot "Sing." --model=polly\r')
  await parrot.started()
  await parrot.hook(shell.id, { last_assistant_message: 'La.' })
  await box.json('pane', 'send', shell.id, 'bye\r')
  await expect.poll(() => parrot.conversation(shell.id)).toMatchObject({ resumable: true })

  const pane = await box.json('agent', 'resume', shell.id)

  expect(pane).toMatchObject({ agent: 'parrot', cwd: join(box.project, 'api') })
  expect((await parrot.started()).args).toEqual([parrot.hooks, '--again', ID, '--model=polly'])
  expect(await parrot.conversation(pane.id)).toMatchObject({ conversation_id: ID, last_reply: 'La.' })
  expect(await parrot.conversation(shell.id)).toMatchObject({ resumable: false, resumed_in: pane.id })
  expect((await box.flk('agent', 'resume', shell.id)).stderr).toContain(`went on in the pane ${pane.id}`)
})
