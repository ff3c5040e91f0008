import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { Replay } from '../../core/detection/replay.ts'
import { showsTruncatedDialog } from '../../core/host/agents/dialog-check.ts'
import { AgentManifests } from '../../core/store/agent-manifests.ts'
import { Home } from '../../core/store/home.ts'
import { ROOT } from '../support/sandbox.ts'

// Screens of the real CLIs, each under a line `=== SCENARIO COLSxROWS`.
const DIRECTORY = join(ROOT, 'test/fixtures/dialogs')
const manifests = new AgentManifests(new Home(join(DIRECTORY, 'no-home')), join(ROOT, 'resources/agents'))
const createWords = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${index + 1}x`)

/** What the scripted model's tool call held in each scenario. */
const EXPECTED_WORDS = {
  short: ['touchone'],
  medium: createWords('m', 6),
  long: createWords('f', 60),
  tall: createWords('line', 12),
  wrapped: ['hello', 'END'],
  change: ['red', 'green'],
  query: ['Whichone?'],
}

function readScreens(agent: string) {
  const file = String(gunzipSync(readFileSync(join(DIRECTORY, `${agent}.txt.gz`))))
  return file
    .split(/^=== /m)
    .slice(1)
    .map((section) => {
      const [, scenario, cols, rows, text] = /^(\w+) (\d+)x(\d+)\n([^]*)\n$/.exec(section)
      return { scenario, cols: Number(cols), rows: Number(rows), text }
    })
}

function detectDialog(agent: string, { cols, rows, text }: { cols: number; rows: number; text: string }) {
  const manifest = manifests.get(agent)
  const replay = new Replay({ cols, rows }, 0, () => manifest)
  const title = agent === 'gemini' ? '\x1b]0;✋ Action Required\x07' : ''
  const report = ['claude', 'codex'].includes(agent) ? '\x1b]7501;state=blocked\x07' : ''
  replay.play(0, `${title}${report}\x1b[?25l${text.replaceAll('\n', '\r\n')}`)
  replay.runOut()
  return replay.detector.status.dialog
}

describe.each(['claude', 'codex', 'gemini', 'opencode'])('%s', (agent) => {
  const screens = readScreens(agent)

  test.each(screens)('$scenario at $cols x $rows is shown whole or reported as truncated', (screen) => {
    const { detail, options, truncated } = detectDialog(agent, screen)
    const missingWords = EXPECTED_WORDS[screen.scenario].filter(
      (word) => !detail.replace(/\s/g, '').includes(word),
    )
    const hasLastOption = /^(No\b|Reject|Type|None of|Enter a)/.test(options.at(-1) ?? '')
    if (truncated) expect(options).toEqual([])
    else expect({ missingWords, hasLastOption }).toEqual({ missingWords: [], hasLastOption: true })
    expect(showsTruncatedDialog(manifests.get(agent).detect, screen, screen.text)).toBe(truncated)
  })

  test('a dialog that fits its pane keeps its options', () => {
    const fitting = screens.filter(
      ({ scenario, rows }) => rows >= ({ short: 24, change: 40, wrapped: 40 }[scenario] ?? Infinity),
    )
    expect(fitting.map((screen) => detectDialog(agent, screen).truncated)).toEqual([
      false,
      false,
      false,
      false,
    ])
  })
})

test('a dialog whose top has scrolled off the screen is truncated, with no indicator', () => {
  const rows = [' touch a', ' touch b', '', ' Do you want to proceed?', ' ❯ 1. Yes', '   2. No']
  const detect = (lines: string[]) => detectDialog('claude', { cols: 40, rows: 7, text: lines.join('\n') })
  expect(detect(rows)).toMatchObject({ truncated: true, kind: 'permission', options: [] })
  expect(detect(['─'.repeat(40), ...rows])).toMatchObject({ truncated: false, options: ['Yes', 'No'] })
})
