// What a program prints is the least trusted input: an agent may print any file.
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { AgentStatus } from '../../../core/api/agent-status.ts'
import { failureOf } from '../../../core/detection/failure.ts'
import { readMenu } from '../../../core/detection/menu.ts'
import { Replay } from '../../../core/detection/replay.ts'
import { Reports } from '../../../core/detection/reports.ts'
import { DepositLines } from '../../../core/panes/deposit-lines.ts'
import { ModeOwner } from '../../../core/panes/mode-owner.ts'
import { answerQueries, DEFAULT_THEME } from '../../../core/panes/responder.ts'
import { searchableText } from '../../../core/recording/lines.ts'
import { findSecrets } from '../../../core/recording/redaction/secrets.ts'
import { AgentManifests } from '../../../core/store/agent-manifests.ts'
import { Home } from '../../../core/store/home.ts'
import { ClipboardGuard } from '../../../core/terminal/clipboard-guard.ts'
import { Screen } from '../../../core/terminal/screen.ts'
import { fuzz, soup, unlessHung } from '../../support/fuzz.ts'
import { ROOT } from '../../support/sandbox.ts'
import { anyOutput, sequence } from '../../support/terminal-output.ts'

const SIZE = { cols: 60, rows: 12 }
const KEY = 'pheromone_deposits'
const FRAME: any = { columns: 80, highlighted: () => ['Yes'] }
const { manifests } = new AgentManifests(new Home('/nowhere'), `${ROOT}/resources/agents`).all()

const words = (text: string) => text.split('|')
const DIALOG = words(
  '\r\n|\r\n|  |❯ |› |● |> |1. |2. |3. |Yes|No|Go on?|│|┃|╭──|╰──|──────────|esc to interrupt|■ |✕ |∷ ',
)
const FAILURE = words(
  'rate limit|resets |try again |in |5|1e9|99999999999999999999|.|m|h| years|3pm|(UTC)|(A/B)|"message":"|"',
)

function deposits(...writes: string[]) {
  const found: object[] = []
  const lines = new DepositLines((observation: object) => found.push(observation))
  for (const text of writes) lines.write(Buffer.from(text).toString('latin1'))
  return found
}

test('only objects with the key are deposits, and no garbage hides one on the next line', async () => {
  const garbage = soup(
    '{',
    '}',
    '"',
    '\\',
    ':',
    ',',
    '[',
    ']',
    '1',
    `"${KEY}":`,
    `{"${KEY}":[]}`,
    '\x1b[A',
    '\x1b]',
  )
  const note = fc.string({ unit: 'grapheme' })
  await fuzz(
    fc.property(fc.array(garbage, { maxLength: 4 }), note, (writes, text) => {
      const observation = { [KEY]: [], note: text }
      const found = deposits(...writes, `\n${JSON.stringify(observation)}\n`)
      expect(found.every((one) => KEY in one)).toBe(true)
      expect(found.at(-1)).toEqual(observation)
    }),
  )
})

test('a status report is taken whole or ignored, and its message arrives as it was sent', async () => {
  const garbage = soup(
    'state=',
    'blocked',
    'working',
    'clear',
    ':',
    '=',
    'id=',
    'a/',
    'msg=',
    'kind=',
    'QQ==',
    ';',
    'D',
    '1',
  )
  const heard = fc.tuple(fc.constantFrom('hearStatus', 'hearProgress', 'hearMark'), garbage)
  await fuzz(
    fc.property(fc.array(heard), fc.string({ unit: 'grapheme' }), (sequences, text) => {
      const reports = new Reports()
      for (const [hear, data] of sequences) reports[hear](data)
      expect([undefined, 'idle', 'working', 'done', 'blocked', 'error']).toContain(reports.any?.state)
      reports.hearStatus('state=clear')
      reports.hearStatus(`state=blocked:msg=${Buffer.from(`>${text}`).toString('base64')}`)
      expect(reports.status).toMatchObject({ state: 'blocked', message: `>${text}` })
    }),
  )
})

test('the chosen option of any menu is one of its options', async () => {
  const text = soup(...DIALOG).map((body) => body.replaceAll('\r', ''))
  await fuzz(
    fc.property(text, fc.option(text, { nil: undefined, freq: 2 }), (body, buttons) => {
      const { options, selected } = readMenu(body, buttons, FRAME)
      if (selected !== undefined) expect(options[selected]).toBeTypeOf('string')
    }),
  )
})

test('a reset time is a moment that can be shown, or there is none', async () => {
  await fuzz(
    fc.property(soup(...FAILURE), (text) => {
      for (const lead of ['', 'rate limit, try again in ', 'quota resets ']) {
        const { resets_at = 0 } = failureOf(lead + text, 1.8e12)
        expect(new Date(resets_at).getTime()).toBe(resets_at)
      }
    }),
  )
})

test('whatever an agent prints, its status keeps to the contract', async () => {
  const osc = soup(
    '7501;',
    'state=',
    'blocked',
    'error',
    '133;',
    'C',
    'D;1',
    '9;',
    '4;1',
    '777;notify;',
    '2;',
    '⠋ ',
  )
  const output = fc.oneof(
    anyOutput,
    soup(...DIALOG, ...FAILURE),
    osc.map((data) => `\x1b]${data}\x07`),
  )
  const events = fc.array(fc.tuple(fc.nat(2000), output), { maxLength: 20, size: 'max' })
  await fuzz(
    fc.property(fc.constantFrom(undefined, ...manifests), events, (manifest, played) => {
      const replay = new Replay(SIZE, 0, () => manifest)
      let at = 0
      for (const [wait, data] of played) replay.play((at += wait), data)
      replay.runOut()
      for (const { status } of replay.history) AgentStatus.parse(status)
    }),
    100,
  )
})

test('no count in an escape sequence hangs the terminal', () => {
  const finals = Array.from({ length: 63 }, (_, index) => String.fromCharCode(0x40 + index))
  const screen = new Screen(SIZE)
  for (const before of ['', '?', '>', '<', '=']) {
    for (const after of finals.flatMap((final) => ['', ' ', "'", '$'].map((mark) => mark + final))) {
      unlessHung(() => screen.write(`x\x1b[${before}2147483647${after}`))
    }
  }
  screen.write('\x1bcone\r\ntwo\x1b[999999999S\x1b[Hx\x1b[4b\x1b[999999999Iy')
  expect(screen.text()).toBe(`${'xxxxx'.padEnd(59)}y`)
})

test('a title and a pile of accents are cut short, and real ones are not', () => {
  const screen = new Screen(SIZE)
  screen.write(`\x1b]2;${'t'.repeat(100_000)}\x07e${'\u0301'.repeat(100_000)}\r\nệ́`)
  expect([screen.title.length, screen.lines()[0].length, screen.lines()[1]]).toEqual([1000, 64, 'ệ́'])
})

test('input that makes a regular expression go back over itself is read in one pass', async () => {
  const long = (piece: string) => piece.repeat(2_000_000 / piece.length)
  const screen = new Screen(SIZE)
  const answers: string[] = []
  answerQueries(
    screen,
    () => DEFAULT_THEME,
    (text) => answers.push(text),
  )
  const painted = new DepositLines(() => {})
  painted.write(`\x1b[A${KEY}`)

  const secrets = unlessHung(() => {
    screen.write(`\x1b]4;${long('0')};red;1;?\x07`)
    new ModeOwner({} as never).see(`\x1b[?4${long(';1004')}`)
    painted.look(() => `${long(' ')}x`)
    searchableText(long('0'))
    readMenu(`1. a${long(' ')}b`, undefined, FRAME)
    failureOf(long('hit your '), 0)
    failureOf(`rate limit, retry in ${long('1a')}!`, 0)
    for (let line = 0; line < 20; line++) {
      deposits(`${KEY} {"${'\\"'.repeat(30_000)}\n`, `${KEY} ${'{"a":'.repeat(3000)}1${'}'.repeat(3000)}\n`)
    }
    return findSecrets(long('s-eyJz-'))
  })
  expect([answers.length, await secrets]).toEqual([1, []])
})

test('no request to read the clipboard gets past the guard, however it is written or cut', async () => {
  const piece = fc.constantFrom(
    ...words('\x1b]|\xc2\x9d|\x1b|]|0|5|2|52;|5522;|?|\x07|\n|\x18|\xe2\x80\x9d|\xc2\x9c|\xc2|\x9d|;'),
  )
  const noise = fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join(''))
  const request = fc.tuple(
    noise,
    fc.constantFrom('\x1b]', '\xc2\x9d'),
    noise,
    fc.constantFrom('52;c;', '5522;'),
    noise,
  )
  await fuzz(
    fc.property(fc.array(request), fc.integer({ min: 1, max: 9 }), (requests, step) => {
      const bytes = Buffer.from(requests.map((parts) => `${parts.join('')}?\x07`).join(''), 'latin1')
      const [guard, screen] = [new ClipboardGuard(), new Screen(SIZE, 0)]
      const asked: string[] = []
      screen.onOsc(52, (data) => data.includes('?') && asked.push(data))
      screen.onOsc(5522, (data) => data && asked.push(data))
      for (let at = 0; at < bytes.length; at += step) screen.write(guard.pass(bytes.subarray(at, at + step)))
      expect(asked).toEqual([])
    }),
  )
})

test('all other output passes the guard unchanged', async () => {
  const text = fc.constantFrom(
    '52;?',
    '”52;?',
    '\x1b]52;c;QQ==\x07?',
    '\x1b]11;?\x07',
    '\x1b]52;c;QQ==\x1b\\?',
  )
  await fuzz(
    fc.property(fc.array(fc.oneof(sequence, text)), (pieces) => {
      const bytes = Buffer.from(pieces.join(''))
      expect(Buffer.from(new ClipboardGuard().pass(bytes))).toEqual(bytes)
    }),
  )
})

test('a JSON Web Token is found after any word or sign', async () => {
  const token = `eyJ${'h-'.repeat(8)}.eyJ${'p'.repeat(16)}.${'s'.repeat(16)}`
  for (const lead of ['', 'id ', 'session-', 'a.b=', '"'])
    expect(await findSecrets(lead + token)).toContain(token)
})
