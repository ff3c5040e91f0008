import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { Replay } from '../../core/detection/replay.ts'
import { AgentManifests } from '../../core/store/agent-manifests.ts'
import { Home } from '../../core/store/home.ts'
import { parseCast } from '../support/casts.ts'
import { ROOT } from '../support/sandbox.ts'

// The real CLIs, each taken by a scripted model through the same tour: a long command, a file taller than the
// screen, a question, a reply that looks like a dialog, a denial, Esc, HTTP 400, an instant reply, a dropped
// connection (not OpenCode, which retries for ever), the model menu and a quota that resets in two hours.
const FOLDER = join(ROOT, 'test/fixtures/detection')
const QUESTION = 'Which of these two rather different databases should the new orders table live in?'
const LONG_OPTION = 'Postgres with a very long label that wraps around the narrow screen'
const manifests = new AgentManifests(new Home(join(FOLDER, 'no-home')), join(ROOT, 'resources/agents'))

function statusesIn(file: string, edit: (output: string) => string) {
  const bytes = readFileSync(join(FOLDER, file))
  const { size, started_at, events } = parseCast(
    String(file.endsWith('.gz') ? gunzipSync(bytes) : bytes),
    file,
  )
  const agent = manifests.get(file.split('-')[0])
  const replay = new Replay(size, started_at, () => agent)
  for (const event of events)
    if (event.type === 'output') replay.play(started_at + event.t * 1000, edit(event.data))
  replay.runOut()
  return replay.history.map(({ status }) => status)
}

const distinct = <T>(items: T[], key: (item: T) => unknown) => [
  ...new Map(items.map((item) => [key(item), item])).values(),
]

// Claude's probe for OSC 7501 was answered at 60x20, and not at 200x50.
const cases = readdirSync(FOLDER).flatMap((file) => [
  { file, how: 'as recorded', edit: (output: string) => output },
  ...(file.startsWith('codex')
    ? [{ file, how: 'without OSC 7501', edit: (output: string) => output.replaceAll(']7501;', ']7599;') }]
    : []),
])

describe.each(cases)('$file $how', ({ file, edit }) => {
  const statuses = statusesIn(file, edit)
  const opencode = file.startsWith('opencode')

  test('each turn ends as the script made it end', () => {
    const ended = distinct(
      statuses.filter(({ turn, state }) => turn && state !== 'working' && state !== 'blocked'),
      ({ turn }) => turn.count,
    )
    const quota = ended.findIndex(({ failure }) => failure?.kind === 'rate_limit')
    expect(ended.slice(0, quota + 1).map(({ turn }) => turn.outcome)).toEqual([
      'finished',
      'interrupted',
      'interrupted',
      'failed',
      'finished',
      ...(opencode ? [] : ['failed']),
      'failed',
    ])
    expect(ended[3].failure.cause).toContain('The model broke.')
    if (!opencode) expect(ended[5].failure.kind).toBe('network')
  })

  test('an exhausted quota says when it resets', () => {
    const { failure, since } = statuses.find(({ failure }) => failure?.kind === 'rate_limit')
    // Codex gives the time of day with no zone, and was recorded in UTC.
    const zone = file.startsWith('codex') ? new Date(since).getTimezoneOffset() : 0
    const minutes = (failure.resets_at - since) / 60_000 - zone
    expect(Math.abs(((minutes + 1440) % 1440) - 120)).toBeLessThan(4)
  })

  test('each dialog is asked once, with its options, and a reply that quotes one is none', () => {
    const during = statuses.filter(({ dialog, turn }) => dialog && (turn?.count ?? 0) < 3)
    const dialogs = distinct(
      during.map(({ dialog }) => dialog),
      ({ asked_at }) => asked_at,
    )
    const asked = dialogs.filter(({ question }) => !question.includes('auto mode'))
    expect(asked.map(({ kind }) => kind)).toEqual([
      ...(opencode ? [] : ['trust']),
      'permission',
      'permission',
      'question',
      'permission',
    ])
    const [command, , question] = asked.slice(-4)
    expect(command.detail.replace(/\s/g, '')).toContain('wrapatsixtycolumns?"&&sleep2')
    expect(command.options[0]).toMatch(/^(Yes|Allow once)/)
    expect(command.options.at(-1)).toMatch(/^(No|Reject)/)
    expect(question.question).toBe(QUESTION)
    expect(question.options.slice(0, 2)).toEqual([
      `${LONG_OPTION} — Choose ${LONG_OPTION}`,
      expect.stringMatching(/^SQLite (✓ )?— Choose SQLite$/),
    ])
  })

  test('a placeholder is no draft, and typing during a turn is one', () => {
    expect(statuses.find(({ takes_input }) => takes_input).draft).toBe(false)
    expect(statuses.some(({ state, draft }) => state === 'working' && draft)).toBe(true)
    expect(statuses.filter(({ dialog, takes_input }) => dialog && takes_input)).toEqual([])
  })
})
