import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe } from 'vitest'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import { ROOT, type Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const needs = (box: Sandbox) => () => box.json('needs')

/** Sets a command for Needs you, and gives the items that it has been run with. */
function raisedItems(box: Sandbox) {
  const file = join(box.root, 'raised.jsonl')
  box.write({ 'settings.json': JSON.stringify({ needs_you_command: `cat >> '${file}'` }) }, box.home)
  return () =>
    (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []).map((line) =>
      JSON.parse(line),
    )
}

describe.concurrent('live state', () => {
  test('an agent typed into a shell is recognised while it is in the foreground', async ({ box, expect }) => {
    const toy = new ToyAgent(box)
    await box.json('pane', 'start', '--name', 'toy', '--', 'bash', '--norc')
    await box.json('pane', 'send', 'toy', `${toy.command.map((word) => `'${word}'`).join(' ')}\r`)
    expect(await toy.until('idle')).toMatchObject({ agent: 'toy', takes_input: true })
    await toy.set({ busy: true })
    await toy.until('working')
    expect((await box.flk('pane', 'explain', 'toy')).stdout).toContain(
      'Flock sees "busy" under the input box.',
    )

    await toy.set({ exit: 0 })
    const { agent, takes_input, turn } = await toy.until('unknown')
    expect([agent, takes_input, turn.outcome]).toEqual([undefined, false, 'interrupted'])
  })

  test('the probe for OSC 7501 is answered once, and any program can then report', async ({
    box,
    expect,
  }) => {
    const report = String.raw`\033]7501;state=blocked:kind=auth:msg=${btoa('Password?')}\007`
    const script = String.raw`stty raw -echo; printf '\033]7501;?\033\\\033[c'; IFS= read -r -d '[' got
      printf '%q${report}' "$got"; read -r`
    await box.json('pane', 'start', '--name', 'job', '--', 'bash', '-c', script)
    const { status } = await box.json('pane', 'wait', 'job', '--until', 'blocked')
    expect(status.dialog).toMatchObject({ kind: 'auth', question: 'Password?', options: [] })
    expect((await box.flk('pane', 'read', 'job')).stdout.match(/7501;\?:states=idle/g)).toHaveLength(1)
  })

  test('the report of a program that was killed in a shell does not outlive it', async ({ box, expect }) => {
    const job = String.raw`sh -c 'printf "\033]7501;state=working\007"; read x; kill -9 $$'`
    await box.json('pane', 'start', '--name', 'shell', '--', 'bash', '--norc')
    await box.json('pane', 'send', 'shell', `${job}\r`)
    await box.json('pane', 'wait', 'shell', '--until', 'working')
    await box.json('pane', 'send', 'shell', '\r')
    await expect.poll(() => box.json('pane', 'list')).toMatchObject([{ state: 'unknown' }])
  })

  test('flk detect reads a recording with no host, and names an agent that it does not know', async ({
    box,
    expect,
  }) => {
    const cast = join(ROOT, 'test/fixtures/detection/claude-60x20.cast')
    const changes = await box.json('detect', cast, '--agent', 'claude')
    expect(changes.slice(0, 2)).toMatchObject([{ t: 0, state: 'unknown' }, { state: 'blocked' }])
    expect((await box.flk('detect', cast, '--agent', 'claud')).stderr).toContain('Did you mean "claude"?')
    expect(await box.json('status')).toEqual({ host_pid: null, pane_host_pid: null })
  })
})

describe.concurrent('Needs you', () => {
  test('a dialog is answered from the queue, and an answer to one that has changed is dropped', async ({
    box,
    expect,
  }) => {
    const toy = await ToyAgent.start(box)
    const read = await toy.ask('Read the file?')
    await toy.ask('Delete the file?')
    const stale = await box.flk('pane', 'answer', 'toy', '1', '--dialog', read.id)
    expect([stale.code, stale.stderr, toy.received]).toEqual([1, expect.stringContaining('dropped'), ''])

    const [{ kind, dialog }] = await needs(box)()
    expect([kind, dialog.question, dialog.options]).toEqual([
      'blocked',
      'Delete the file?',
      ['Allow', 'Deny'],
    ])
    expect((await box.flk('pane', 'answer', 'toy', '3', '--dialog', dialog.id)).stderr).toContain('2 options')
    await box.json('pane', 'answer', 'toy', '2', '--dialog', dialog.id)
    expect(toy.answers).toEqual(['Deny'])
    await expect.poll(needs(box)).toEqual([])
  })

  test('each event is raised once, also one that came while the host was dead', async ({ box, expect }) => {
    const raised = raisedItems(box)
    const [first, second] = await Promise.all([ToyAgent.start(box, 'first'), ToyAgent.start(box, 'second')])
    await first.turn()
    await expect.poll(raised).toMatchObject([{ kind: 'finished', title: 'first' }])

    await second.set({ busy: true })
    await second.until('working')
    await box.kill()
    await second.set({ busy: false, line: '! Rate limit reached. Try again in 2h.' })
    const failure = { kind: 'rate_limit', resets_at: expect.any(Number) }
    await expect.poll(needs(box)).toMatchObject([{ kind: 'failed', failure }, { kind: 'finished' }])
    await expect.poll(raised).toMatchObject([{ title: 'first' }, { title: 'second', failure }])
  })

  test('a pane in view raises nothing, and seen, unread and snoozed survive a restart', async ({
    box,
    expect,
  }) => {
    const raised = raisedItems(box)
    const toy = await ToyAgent.start(box)
    const [{ id: pane }] = await box.json('pane', 'list')
    let window = await connectHost(new Home(box.home))
    const restart = async () => {
      await box.kill()
      await box.json('pane', 'list')
      window = await connectHost(new Home(box.home))
    }
    await window.call('attention.viewing', { panes: [pane] })
    await toy.turn()
    await expect.poll(() => window.call('attention.mark_unread', { id: pane })).toBeNull()
    const [{ id }] = await needs(box)()

    await window.call('attention.snooze', { id, ms: 3_600_000 })
    await restart()
    expect(await needs(box)()).toMatchObject([{ id, unread: true, snoozed_until: expect.any(Number) }])
    expect(raised()).toEqual([])
    await window.call('attention.snooze', { id, ms: 1 })
    await expect.poll(raised).toMatchObject([{ id }])

    await window.call('attention.see', { id })
    await restart()
    expect(await needs(box)()).toEqual([])
    window.close()
  })

  test('a notification and a failing exit of any other program are listed', async ({ box, expect }) => {
    await box.json('pane', 'start', '--name', 'build', '--', 'sh', '-c', 'exit 3')
    await box.json(
      'pane',
      'start',
      '--name',
      'mail',
      '--',
      'sh',
      '-c',
      String.raw`printf '\033]777;notify;Mail;Two new\007'; read x`,
    )
    const details = async () => (await needs(box)()).map(({ detail }) => detail).sort()
    await expect.poll(details).toEqual(['It exited with 3.', 'Mail: Two new'])
  })
})

test('flk needs leads to the command that answers a dialog', async ({ box, expect }) => {
  const toy = await ToyAgent.start(box)
  await toy.ask('Proceed?')
  const words = (text: string, command: RegExp) => command.exec(text)[1].split(' ')

  await expect.poll(async () => (await box.flk('needs')).stdout).toMatch(/blocked +p1 +toy +Proceed\?/)
  const explained = await box.flk(...words((await box.flk('needs')).stdout, /`flk (.*)`/))
  await box.json(...words(explained.stdout.replace('NUMBER', '1'), /Answer with: flk (.*)/))

  await expect.poll(() => toy.answers).toHaveLength(1)
})
