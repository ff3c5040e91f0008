import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { spawn } from 'node-pty'
import { expect, onTestFinished } from 'vitest'
import { Console, test } from '../support/panes.ts'
import { untilClaim } from '../support/runs.ts'
import { FLK } from '../support/sandbox.ts'

/** It makes a file wherever a shell reads it, quoted or not. It is also a valid branch name. */
const SHELL = `x';touch$IFS$PWNED;'";touch$IFS$PWNED;"$(touch$IFS$PWNED)\`touch$IFS$PWNED\``
/** It sets the title and the clipboard of a terminal, by 7-bit and by 8-bit controls. */
const CONTROLS = '\x1b]0;owned\x07\u009d52;c;b3duZWQ=\u009c\u009b2J\r'
const STEERS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/

test("names and summaries reach git, the editor and the developer's command as text", async ({ box }) => {
  box.env.PWNED = join(box.root, 'pwned')
  const log = (name: string) =>
    existsSync(join(box.root, name)) ? readFileSync(join(box.root, name), 'utf8') : ''
  const settings = { needs_you_command: `cat >> ${box.root}/needs`, editor: `echo >${box.root}/opened` }
  box.write({ 'settings.json': JSON.stringify(settings) }, box.home)
  const files = [SHELL, '--output=owned', ':(glob)*', 'two\nlines']
  box.repository({
    'make.cjs': `for (const name of ${JSON.stringify(files)}) require('fs').writeFileSync(name, name + '!')`,
    'flock.toml': `flock.branch = ${JSON.stringify(SHELL)}\ntask.a = { run = "node make.cjs", worktree = true }`,
  })
  const run = await box.json('run')
  const claim = await untilClaim(box, 'a', 'ready')
  const { stdout: diff } = await box.flk('diff', claim.id)
  for (const name of files) expect(diff).toContain(`+${name.replace('\n', '\n+')}!`)

  box.env.BROWSER = 'true'
  const flock = await new Console(box).connect((await box.json('--browser')).url)
  await flock.call('worktree.open_in_editor', { task: `${run.id}/a`, path: SHELL })
  await expect.poll(() => log('opened')).toContain(`/${SHELL}\n`)
  await flock.call('pane.start', { cwd: box.project, name: SHELL, command: ['false'] })
  await expect.poll(() => log('needs')).toContain(JSON.stringify(SHELL).slice(1, -1))

  await flock.call('landing.set_message', { claim: claim.id, message: `--amend ${SHELL}` })
  await box.json('claim', 'approve', claim.id)
  await box.json('merge', run.id, '--yes')
  expect(box.git('log', '--format=%s', SHELL, '--')).toBe(`--amend ${SHELL}\nStart`)
  expect(readdirSync(box.project)).toEqual(expect.arrayContaining(files))
  expect([existsSync(box.env.PWNED), existsSync(join(box.project, 'owned'))]).toEqual([false, false])
})

test('a base or a branch that reads as an option of git is refused', async ({ box }) => {
  box.repository()
  for (const key of ['base', 'branch']) {
    box.write({ 'flock.toml': `flock.${key} = "--output=owned"\ntask.a = { run = "true", worktree = true }` })
    expect(await box.flk('run')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"--output=owned"'),
    })
  }
  expect(readdirSync(box.project).sort()).toEqual(['.git', 'README.md', 'flock.toml'])
})

test('no command prints a control character that an agent wrote, as text or as JSON', async ({
  box,
  flock,
}) => {
  const text = `marked${CONTROLS}`
  box.repository()
  box.write({ [`${text.replaceAll('/', '')}.txt`]: text })
  const { id } = await flock.call('claim.propose', { summary: text, folder: box.project })
  await flock.call('message.critique', { claim: id, severity: 'minor', text })
  await flock.call('commitment.take', { condition: text })
  await flock.call('slot.set', { name: 's', value: text })
  await flock.call('field.observe', {
    observation: { pheromone_deposits: [{ zone: text, signal: 's', amount: 1 }] },
  })
  const pane = await flock.call('pane.start', { cwd: box.project, command: ['echo', text] })
  await flock.exited(pane)

  const commands = [
    'claim list',
    `claim show ${id}`,
    `diff ${id} --stat`,
    'commitment list',
    'slot list',
    'slot get s',
    'field',
    'pane list',
    `recording export ${pane.id}`,
  ].map((command) => command.split(' '))
  for (const args of [...commands, ['claim', 'show', text]]) {
    for (const { stdout, stderr } of await Promise.all([box.flk(...args), box.flk('--json', ...args)])) {
      expect(stdout + stderr, args.join(' ')).not.toMatch(STEERS)
      if (args[1] !== 'list' || args[0] !== 'claim')
        expect(stdout + stderr, args.join(' ')).toContain('marked')
    }
  }
  expect((await box.json('slot', 'get', 's')).value).toBe(text)
})

test('a program cannot read the clipboard of the terminal that is attached to it', async ({ box, flock }) => {
  const asks = String.raw`printf '\e]52;c;Y29weQ==\a\e]52;c;?\a\e]05'; sleep 0.1; printf '2;c;?\e\\asked'`
  const pane = await flock.run(`stty raw -echo; echo waiting; head -c 1 > /dev/null; ${asks}; cat -v`)
  await flock.shows(pane, 'waiting')
  const terminal = spawn(process.execPath, [FLK, 'pane', 'attach', pane.id], { env: box.env })
  onTestFinished(() => terminal.kill())
  let shown = ''
  terminal.onData((output) => (shown += output))
  await expect.poll(() => shown).toContain('waiting')
  terminal.write('.')
  await expect.poll(() => shown).toContain('asked')

  // A terminal answers each question that reaches it, and a long answer comes in several reads.
  for (const _ of shown.matchAll(/\x1b\]0*52;c;\?/g))
    terminal.write(`\x1b]52;c;${'c2VjcmV0'.repeat(1000)}\x07`)
  terminal.write('typed')
  await flock.shows(pane, 'typed')
  expect(await flock.read(pane, true)).not.toContain('c2VjcmV0')
  expect(shown).toContain('\x1b]52;c;Y29weQ==\x07')
})
