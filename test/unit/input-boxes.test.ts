import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { detectIn, Replay } from '../../core/detection/replay.ts'
import { AgentManifests } from '../../core/store/agent-manifests.ts'
import { Home } from '../../core/store/home.ts'
import { parseCast } from '../support/casts.ts'
import { ROOT } from '../support/sandbox.ts'

interface CapturedScreen {
  agent: string
  name: string
  kind: 'draft' | 'empty' | 'dialog'
  cols: number
  rows: number
  /** Output that restores the screen of the real CLI, with its cursor and colours. */
  output: string
}

const readFixture = (name: string) => String(gunzipSync(readFileSync(join(ROOT, 'test/fixtures', name))))
const screens: CapturedScreen[] = JSON.parse(readFixture('input-boxes.json.gz'))
const { manifests } = new AgentManifests(
  new Home(join(ROOT, 'no-home')),
  join(ROOT, 'resources/agents'),
).all()
const getManifest = (agent: string) => manifests.find(({ name }) => name === agent)
const findScreens = (agent: string, name: string) =>
  screens.filter((screen) => screen.agent === agent && screen.name === name)

/** The status 2 s after `output`, which follows enough line feeds to have scrolled the screen. */
function detectStatus({ agent, cols, rows, output }: Omit<CapturedScreen, 'name' | 'kind'>) {
  const replay = new Replay({ cols, rows }, 0, () => getManifest(agent))
  replay.play(0, `${'\n'.repeat(rows)}\x1b[H${output}`)
  replay.runOut(2000)
  return replay.detector.status
}

test.each(screens.filter(({ kind }) => kind !== 'dialog'))(
  '$agent takes input on the screen $name at $cols x $rows, whose box is $kind',
  (screen) => {
    expect(detectStatus(screen)).toMatchObject({
      state: 'idle',
      takes_input: true,
      draft: screen.kind === 'draft',
    })
  },
)

test('a scrolled draft whose visible rows are blank is still a draft', () => {
  const output = ['─── ↑ 8 more ───────', '', '', '', '─'.repeat(20)].join('\r\n')
  expect(detectStatus({ agent: 'claude', cols: 40, rows: 12, output }).draft).toBe(true)
})

test.each([
  { row: '  test- anything… "Fix a TODO in', expected: { takes_input: true, draft: false } },
  { row: '  test-name each word here.', expected: { takes_input: true, draft: true } },
  { row: '    Commands                     esc', expected: { takes_input: false } },
])("OpenCode's start screen is read with its directory drawn over $row", ({ row, expected }) => {
  const logo = [`${' '.repeat(34)}▄`, ' █▀▀█ █▀▀█', ' █  █ █  █', ' ▀▀▀▀ █▀▀▀']
  const lines = [...logo, '  /tmp/      ⊙ 1 MCP /status    1.19.5', '  flock-', row, '  project:', '  main']
  const output = `${lines.join('\r\n')}\x1b[2A`
  expect(detectStatus({ agent: 'opencode', cols: 40, rows: 12, output })).toMatchObject(expected)
})

describe("Codex's input box with no border", () => {
  const detect = (lines: string[], suffix = '') =>
    detectStatus({
      agent: 'codex',
      cols: 40,
      rows: 20,
      output: `\x1b]0;app\x07${lines.join('\r\n')}${suffix}`,
    })

  test('holds all paragraphs of a draft that has taken the rows of the footer', () => {
    expect(detect(['› 1. Rename it.', '', '  2. Press esc to interrupt.'])).toMatchObject({
      state: 'idle',
      takes_input: true,
      draft: true,
    })
  })

  test('is not confused with a question whose notes field has the cursor', () => {
    const lines = [
      '› Ask',
      '',
      '  Question 1/1',
      '  Which one?',
      '',
      '  › 1. Red',
      '    2. Green',
      '',
      '  › Add notes',
      '',
      '  enter',
    ]
    expect(detect(lines, '\x1b[2A')).toMatchObject({ state: 'blocked', takes_input: false })
  })
})

test("a count in Claude Code's status line is no background work, and one beside its mode is", () => {
  const hasBackground = (name: string) =>
    findScreens('claude', name).map((screen) => detectStatus(screen).background)
  expect(hasBackground('statusline')).toEqual([false])
  expect(hasBackground('background')).toEqual([true, true])
})

test("Claude Code's first turn is seen with no title, no report and a status line in place of its hints", () => {
  const cast = parseCast(readFixture('claude-no-title.cast.gz'), 'claude-no-title.cast')
  const changes = detectIn(cast, getManifest('claude'))
  expect(changes.map(({ state }) => state)).toEqual(['unknown', 'idle', 'working', 'idle'])
  expect(changes[2].t).toBeLessThan(31)
  expect(changes[3].t).toBeGreaterThan(35)
  expect(changes[3].turn).toMatchObject({ count: 1, outcome: 'finished' })
})

test("Codex's question keeps its id as its countdown appears, ticks, is clipped and disappears", () => {
  const [question] = findScreens('codex', 'question')
  const [first, second, ...clipped] = findScreens('codex', 'countdown')
  const replay = new Replay(question, 0, () => getManifest('codex'))
  const dialogs = [question, first, second, clipped[0], question].map(({ output }, index) => {
    replay.play(index * 1000, `\x1bc${output}`)
    replay.runOut(1000)
    return replay.detector.status.dialog
  })
  expect(new Set(dialogs.map(({ id }) => id)).size).toBe(1)
  expect(dialogs[2]).toMatchObject({ question: 'Which one?', detail: expect.stringContaining('in 59s') })
})
