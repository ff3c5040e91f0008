import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect } from 'vitest'
import { failureOf } from '../../core/detection/failure.ts'
import { parseManifest } from '../../core/detection/manifest.ts'
import { recognise } from '../../core/detection/recognition.ts'
import { Replay } from '../../core/detection/replay.ts'
import { pasteable } from '../../core/panes/typist.ts'
import { AgentManifests } from '../../core/store/agent-manifests.ts'
import { Home } from '../../core/store/home.ts'
import { ROOT } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const BUILT_IN = join(ROOT, 'resources/agents')
const manifests = new AgentManifests(new Home(join(ROOT, 'no-home')), BUILT_IN)
const HEAD = 'label = "A"\nprograms = ["a"]\n'
const osc = (body: string) => `\x1b]${body}\x07`
const paint = (...lines: string[]) => `\x1b[2J\x1b[H${lines.join('\r\n')}`
const RULE = '─'.repeat(60)
const claudeBox = (above: string, footer = '  ? for shortcuts', draft = '') =>
  paint(above, RULE, `❯ ${draft}`, RULE, footer)
const IDLE = claudeBox('● Hello.')
const WORKING = claudeBox('● Hello.', '  esc to interrupt')

function pane(agent?: string) {
  const manifest = agent ? manifests.get(agent) : undefined
  const replay = new Replay({ cols: 60, rows: 20 }, 0, () => manifest)
  let now = 0
  /** Prints, lets time pass, and gives the status. */
  const show = (output: string, ms = 2000) => {
    replay.play(now, output)
    replay.runOut(ms)
    now += ms
    return replay.detector.status
  }
  return { show, detector: replay.detector, states: () => replay.history.map(({ status }) => status.state) }
}

describe('an agent', () => {
  test('is idle at its input box, whatever an old hook said', () => {
    const { show, detector } = pane('claude')
    detector.hint('started')
    show(WORKING)
    const { state, turn } = show(claudeBox('∷ Interrupted · What should Claude do instead?'))
    expect([state, turn.outcome]).toEqual(['idle', 'interrupted'])
  })

  test('is given the cause that it draws late, as OpenCode does on a busy machine', () => {
    const { show } = pane('opencode')
    const screen = (error: string[], footer = '') =>
      paint(
        '  ┃',
        '  ┃  Break down',
        '  ┃',
        '',
        ...error,
        '     ▣  Build',
        '',
        '  ┃',
        '  ┃',
        '  ┃  Build',
        '  ╹▀▀▀▀',
        footer,
      ) + '\x1b[3A'
    show(screen([], '   ⬝⬝⬝⬝■■■■  esc interrupt'))
    expect(show(screen([])).state).toBe('failed')
    const { failure, turn } = show(screen(['  ┃', '  ┃  The model broke.', '  ┃', '']))
    expect([failure.cause, turn.count]).toEqual(['The model broke.', 1])
  })

  test('has had no turn if its title spins before it first reports, as when Codex resumes', () => {
    const { show } = pane('codex')
    show(osc('0;⠋ A task | shop'), 100)
    const { state, turn } = show(osc('7501;state=idle:app=codex') + osc('0;A task | shop'))
    expect([state, turn]).toEqual(['idle', undefined])
  })

  test('has had no turn if it spins and rests before it first reports, as Claude does with a first prompt', () => {
    const { show } = pane('claude')
    show(osc('0;Claude Code') + claudeBox('✢ Doing…'), 200)
    expect(show(osc('0;✳ Claude Code') + osc('7501;?')).turn).toBeUndefined()
    show(osc('7501;state=idle') + osc('7501;state=working'))
    expect(show(osc('7501;state=done') + IDLE).turn).toMatchObject({ count: 1, outcome: 'finished' })
  })

  test('takes no input before Gemini CLI has drawn its header, unless the user has hidden that for good', () => {
    const box = [
      RULE,
      '▄'.repeat(60),
      ' >   Type your message or @path/to/file',
      '▀'.repeat(60),
      ' workspace',
    ]
    const [usual, sparse] = [pane('gemini'), pane('gemini')]
    expect(usual.show(paint(...box))).toMatchObject({ state: 'unknown', takes_input: false })
    expect(usual.show(paint(' Gemini CLI v0.72.0', ...box))).toMatchObject({ takes_input: true })
    expect(sparse.show(paint(...box), 65_000)).toMatchObject({ takes_input: true })
  })

  test('has had no turn while Claude Code holds its first prompt behind a spinner', () => {
    const { show } = pane('claude')
    show(osc('0;Claude Code') + claudeBox('❯ Go\r\n· Unfurling…'))
    show(osc('0;✳ Claude Code'))
    expect(show(osc('7501;state=idle') + osc('0;Claude Code'))).toMatchObject({
      state: 'unknown',
      turn: undefined,
    })
    show(osc('7501;state=working') + WORKING)
    expect(show(osc('7501;state=done') + IDLE).turn).toMatchObject({ count: 1, outcome: 'finished' })
  })

  test('is unknown on a screen that no rule matches', () => {
    const { show } = pane('claude')
    show(IDLE)
    expect(show(paint('Pick a fruit: [a] apple [b] pear'))).toMatchObject({
      state: 'unknown',
      takes_input: false,
    })
  })

  test('stays in its turn through a lull and a blank screen', () => {
    const { show } = pane('claude')
    show(WORKING)
    expect(show(IDLE, 400)).toMatchObject({ state: 'working', takes_input: false })
    expect(show(paint(''), 400).state).toBe('working')
    show(WORKING)
    expect(show(IDLE).turn).toMatchObject({ count: 1, outcome: 'finished' })
  })

  test('ends its turn and takes input while a background shell runs, though it reports work', () => {
    const { show } = pane('claude')
    show(osc('7501;state=working') + WORKING)
    const reports =
      osc('7501;state=working:id=b1') + osc(`7501;state=working:msg=${btoa('1 shell still running')}`)
    const status = show(
      reports + claudeBox('✻ Churned for 4s · 1 shell still running', '  1 shell · ↓ to manage'),
    )
    expect(status).toMatchObject({
      state: 'idle',
      takes_input: true,
      background: true,
      turn: { outcome: 'finished' },
    })
  })

  test('is found at its box with background work and no true colour', () => {
    const screen = paint(
      '✦ Started.',
      '',
      RULE,
      ' Shift+Tab to accept edits',
      '',
      '  1 Background process',
      '',
      ' >   Type your message or @path/to/file',
      '',
      ' workspace',
    )
    expect(pane('gemini').show(screen)).toMatchObject({
      state: 'idle',
      takes_input: true,
      draft: false,
      background: true,
    })
  })

  test('has a draft in shell mode, where a prompt would run as a command', () => {
    expect(pane('claude').show(paint(RULE, '!', RULE)).draft).toBe(true)
  })

  test('with no rules takes input on its report alone, which no other program does', () => {
    const replay = new Replay({ cols: 60, rows: 20 }, 0, () => parseManifest('a', HEAD, 'a.toml'))
    replay.play(0, osc('7501;state=idle'))
    replay.runOut()
    expect(replay.detector.status).toMatchObject({ state: 'idle', takes_input: true })
    expect(pane().show(osc('7501;state=idle'))).toMatchObject({ state: 'idle', takes_input: false })
  })

  test('takes no input at a menu that it does not report', () => {
    const status = pane('claude').show(osc('7501;state=idle') + paint(RULE, ' Theme', ' ❯ Dark', '   Light'))
    expect(status).toMatchObject({
      state: 'blocked',
      takes_input: false,
      dialog: { options: ['Dark', 'Light'] },
    })
  })

  test('has a draft of one letter under its drawn cursor, and none in a faint suggestion', () => {
    const { show } = pane('claude')
    expect(show(claudeBox('', '', '\x1b[7mx\x1b[0m')).draft).toBe(true)
    expect(show(claudeBox('', '', '\x1b[7mr\x1b[0;2mun the tests\x1b[0m')).draft).toBe(false)
  })

  test('asks anew when the same dialog follows work that no look saw', () => {
    const { show } = pane('claude')
    const dialog =
      osc('7501;state=blocked') + paint(RULE, ' Do you want to proceed?', ' ❯ 1. Yes', '   2. No')
    const first = show(dialog).dialog
    expect(show(dialog).dialog).toEqual(first)
    expect(show(osc('7501;state=working') + dialog).dialog.id).not.toBe(first.id)
  })

  test.for([
    ['its report', osc('7501;state=working') + osc('7501;state=done') + osc('7501;state=idle')],
    ['its title', osc('0;◐ Task') + osc('0;✳ Task')],
  ])('has a turn counted that only %s showed, between two looks', ([, flash]) => {
    const { show, states } = pane('claude')
    show(IDLE)
    expect(show(flash).turn).toMatchObject({ count: 1, outcome: 'finished' })
    expect(states().slice(-2)).toEqual(['working', 'idle'])
  })

  test('has a turn counted that only its hooks saw, but not twice one whose hooks come late', () => {
    const { show, detector } = pane('claude')
    const hooks = () => (
      detector.hint('started'),
      detector.hint('failed'),
      detector.hint('finished'),
      show('')
    )
    show(IDLE)
    expect(hooks().turn).toMatchObject({ count: 1, outcome: 'failed' })
    show(WORKING)
    show(claudeBox('● Done.'))
    expect(hooks().turn).toMatchObject({ count: 2, outcome: 'failed' })
  })

  test.for([
    ['before the screen', 'before', claudeBox('✻ Brewed for 1s')],
    ['after the screen', 'after', claudeBox('✻ Brewed for 1s')],
    ['before a report of success', 'before', osc('7501;state=done') + IDLE],
    ['after a report of success', 'after', osc('7501;state=done') + IDLE],
  ])('has a failed turn if its hook reports a failure %s', ([, order, ending]) => {
    const { show, detector } = pane('claude')
    show(IDLE)
    detector.hint('started')
    show(WORKING)
    if (order === 'before') detector.hint('failed')
    show(ending)
    if (order === 'after') detector.hint('failed')
    expect(show('')).toMatchObject({ state: 'failed', turn: { count: 1, outcome: 'failed' } })
  })

  test('has a finished retry although the failure hook of the turn before arrives during it', () => {
    const { show, detector } = pane('claude')
    show(WORKING)
    expect(show(claudeBox('● API Error: 500 The model broke.\r\n✻ Brewed for 1s')).failure).toMatchObject({
      kind: 'network',
      cause: 'API Error: 500 The model broke.',
    })
    detector.hint('started')
    show(WORKING)
    detector.hint('failed')
    expect(show(IDLE).turn).toMatchObject({ count: 2, outcome: 'finished' })
  })

  test('has its screen read ten times a second in a flood, and never at rest', () => {
    const { show, detector } = pane('claude')
    let looks = 0
    detector.looked.on(() => looks++)
    for (let chunk = 0; chunk < 1000; chunk++) show(WORKING, 1)
    expect(looks).toBe(10)
    show('', 60_000)
    expect(looks).toBe(11)
  })
})

describe('any other program', () => {
  test('is blocked while any part of it is, until that part is cleared', () => {
    const { show } = pane()
    const status = show(
      osc('7501;state=working') + osc(`7501;state=blocked:id=a/b:kind=question:msg=${btoa('Which?')}`),
    )
    expect(status).toMatchObject({ state: 'blocked', dialog: { kind: 'question', question: 'Which?' } })
    expect(show(osc('7501;state=clear:id=a')).state).toBe('working')
    expect(show(osc('7501;state=asleep') + osc('7501;;=:')).state).toBe('working')
    expect(show(osc(`7501;state=error:msg=${btoa('No disk')}`)).failure.cause).toBe('No disk')
  })

  test("follows a shell's marks, where only a long command is a turn and a prompt takes no agent's input", () => {
    const { show } = pane()
    const run = (ms: number, code: number) => (
      show(osc('133;C'), ms),
      show(osc(`133;D;${code}`) + osc('133;A'))
    )
    expect(show(osc('133;A'))).toMatchObject({ state: 'idle', takes_input: false })
    expect(run(200, 1)).toMatchObject({ state: 'idle', turn: undefined })
    expect(run(9000, 0).turn).toMatchObject({ count: 1, outcome: 'finished' })
    expect(run(9000, 130).turn.outcome).toBe('interrupted')
    expect(run(9000, 2)).toMatchObject({ state: 'failed', failure: { cause: 'The command exited with 2.' } })
  })

  test('follows progress, and leaves one notice for a burst of bells', () => {
    const { show } = pane()
    expect(show(osc('9;4;1;50'))).toMatchObject({ state: 'working', notice: undefined })
    expect(show(osc('9;4;0')).turn.outcome).toBe('finished')
    expect(show('\x07\x07\x07', 9000).notice.count).toBe(1)
    expect(show(osc('9;Built')).notice).toMatchObject({ count: 2, text: 'Built' })
  })
})

const NOW = Date.parse('2027-01-05T20:00:20Z')
test.for([
  ["You've hit your 5-hour limit · resets 11:40am (UTC)", '2027-01-06T11:40:00Z'],
  ['Weekly limit reached · resets Jan 8, 3pm (America/New_York)', '2027-01-08T20:00:00Z'],
  ['Usage limit reached. Access resets at 8:00 PM UTC.', '2027-01-05T20:00:00Z'],
  ['You’ve hit your usage limit. Try again in 2 days 3 hours.', '2027-01-07T23:00:20Z'],
  ['Usage limit reached. [retrying in 1h 59m attempt #1]', '2027-01-05T21:59:20Z'],
  ['429 Too Many Requests', undefined],
])('the reset is read from "%s"', ([text, reset]) =>
  expect(failureOf(text, NOW)).toMatchObject({ kind: 'rate_limit', resets_at: reset && Date.parse(reset) }),
)

test.for([
  [['claude', '--resume'], 'claude'],
  [['node', '--no-warnings', '/lib/node_modules/@openai/codex/bin/codex.js'], 'codex'],
  [['npm exec @google/gemini-cli@latest'], 'gemini'],
  [['/bin/sh', '/my tools/opencode'], 'opencode'],
  [['vim', 'claude'], undefined],
  [['npm', 'install', 'codex'], undefined],
] as const)('%j runs the agent %s', ([command, agent]) =>
  expect(recognise([...command], manifests.all().manifests)?.name).toBe(agent),
)

test('no text can put a key or the end of a paste into a prompt', async () => {
  const piece = fc.constantFrom(
    '\x1b',
    '[',
    '201~',
    '\x1b[201~',
    '\x9b',
    '\r',
    '\n',
    '\x03',
    '\x7f',
    'a',
    ' ',
  )
  await fc.assert(
    fc.property(
      fc.array(piece),
      (pieces) => !/[\x00-\x08\x0b-\x1f\x7f-\x9f]/.test(pasteable(pieces.join(''))),
    ),
    { seed: 1 },
  )
  expect(pasteable('look at @a.txt')).toBe('look at @a.txt ')
})

describe('a manifest', () => {
  test.for([
    ['label = ', 'a.toml:1:'],
    [`${HEAD}[[detect.workin]]`, 'workin'],
    [`${HEAD}[[detect.working]]\nsees = "x"`, 'detect.working.0: A rule needs one of title'],
    [
      `${HEAD}[[detect.working]]\nsees = "x"\ntitle = "("`,
      'detect.working.0.title: Invalid regular expression',
    ],
    [`${HEAD}[detect.input]\nscreen = ">"`, 'a group named "draft"'],
  ])('is refused with its cause: %j', ([text, cause]) =>
    expect(() => parseManifest('a', text, 'a.toml')).toThrow(cause),
  )

  test("of the user's replaces Flock's, reads the same with CRLF and a BOM, and hides no other if broken", ({
    box,
  }) => {
    const text = readFileSync(join(BUILT_IN, 'claude.toml'), 'utf8').replace('Claude Code', 'Mine')
    mkdirSync(join(box.home, 'agents'), { recursive: true })
    writeFileSync(join(box.home, 'agents/claude.toml'), `\ufeff${text.replaceAll('\n', '\r\n')}`)
    writeFileSync(join(box.home, 'agents/broken.toml'), '[')
    const { manifests: found, problems } = new AgentManifests(new Home(box.home), BUILT_IN).all()
    expect(found[0]).toEqual({ ...manifests.get('claude'), label: 'Mine' })
    expect([found.length, problems]).toEqual([4, [expect.stringContaining('broken.toml:1')]])
  })
})
