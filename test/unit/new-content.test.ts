import { expect, test } from 'vitest'
import { NewContent, SETTLE_MS } from '../../core/terminal/new-content.ts'
import { Screen } from '../../core/terminal/screen.ts'

function watch(first = '', size = { cols: 40, rows: 8 }) {
  const screen = new Screen(size)
  let now = 0
  screen.write(first)
  const content = new NewContent(screen, () => now)
  const look = (output: string, ms = 250) => {
    screen.write(output)
    now += ms
    return content.take()
  }
  return { screen, content, look, amounts: (outputs: string[]) => outputs.map((text) => look(text).amount) }
}

const numbered = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, n) => `request ${from + n} ok`)

test('a spinner, a clock and a counter in a status line are not new', () => {
  const frames = [
    '⠋ Working (59s, 9 tokens)',
    '⠙ Working (1m 0s, 12 tokens)',
    '⠹ Working.. (1m 1s, 1.2k tokens)',
  ]
  const { amounts } = watch('⠏ Working (58s, 8 tokens)')
  expect(amounts(frames.map((frame) => `\r\x1b[K${frame}`))).toEqual([0, 0, 0])
  expect(watch('12:00:59').amounts(['\r12:01:00', '\r12:01:01'])).toEqual([0, 0])
  expect(watch('|').amounts(['\b/', '\b-', '\b\\'])).toEqual([0, 0, 0])
})

test('a status line that is erased and drawn again, or a whole screen that is, is not new', () => {
  const { amounts } = watch('done\r\nWorking')
  expect(amounts(['\r\x1b[K', 'Working', '\x1b[2J\x1b[Hdone\r\nWorking'])).toEqual([0, 0, 0])
})

test('the value on which a counter comes to rest is indexed, and is still no activity', () => {
  const { look, content } = watch('passed: 1')
  expect([look('\rpassed: 17').lines, look('\rpassed: 42').lines, content.unsettled]).toEqual([[], [], true])
  expect(look('', SETTLE_MS)).toMatchObject({ amount: 0, lines: [{ text: 'passed: 42', from: 8 }] })
})

test('log lines that differ only in a number are new, also where a full-screen program scrolls them', () => {
  expect(watch().amounts(numbered(1, 12).map((line) => `${line}\r\n`))).toEqual(Array(12).fill(1))
  const paint = (last: number) => `\x1b[H${numbered(last - 6, last).join('\x1b[K\r\n')}`
  expect(watch(`\x1b[?1049h${paint(7)}`).amounts([paint(8), paint(10), paint(30)])).toEqual([1, 2, 7])
})

test('a line printed again further down is new, however often', () => {
  expect(watch().amounts(Array(12).fill('retrying\r\n'))).toEqual(Array(12).fill(1))
})

test('echoed typing is no activity, and the answer to it is, even in the same words', () => {
  const { content, look } = watch('$ ')
  const type = (keys: string, echo = keys) => (content.typed(keys), look(echo).amount)
  expect([type('ech'), type('o hi'), type('\x7f', '\b \b'), type('ello')]).toEqual([0, 0, 0, 0])
  expect(type('\r', '\r\nhello\r\n$ ')).toBe(1)
  expect(type('echo again\r', 'echo again\r\nagain\r\n$ ')).toBe(1)
})

test('a repaint after a resize is not new, though its lines break elsewhere', () => {
  const { screen, look } = watch('\x1b[?1049hThe quick brown fox jumps over\r\nthe lazy dog')
  screen.resize({ cols: 20, rows: 8 })
  expect(look('\x1b[2J\x1b[HThe quick brown\r\nfox jumps over the\r\nlazy dog')).toMatchObject({
    amount: 0,
    lines: [],
  })
  expect(look('\r\nand sleeps').amount).toBe(1)
})

test('what a full-screen program had hidden is not new when it ends', () => {
  const { amounts } = watch('earlier output\r\n')
  expect(amounts(['\x1b[?1049hmenu', '\x1b[?1049l'])).toEqual([1, 0])
})

test('lines that scrolled off or were cleared between two looks are reported, but a flood is only counted', () => {
  const { look } = watch()
  const texts = (output: string) => look(output).lines.map(({ text }) => text)
  expect(texts(`${numbered(1, 100).join('\r\n')}\r\n`)).toEqual(numbered(1, 100))
  expect(texts('brief\x1b[2J\x1b[H')).toEqual(['brief'])
  expect(look('flood\r\n'.repeat(5000))).toMatchObject({ flooded: true, lines: [], amount: 4993 })
})

test('a side bar is not new when the text beside it scrolls', () => {
  const paint = (...rows: string[]) =>
    `\x1b[H${rows.map((row, n) => `${row.padEnd(20)}${['Files', 'Usage'][n]}`).join('\r\n')}`
  const { look } = watch(`\x1b[?1049h${paint('first', 'second')}`, { cols: 80, rows: 8 })
  expect(look(paint('second', 'third'))).toMatchObject({ amount: 1, lines: [{ text: 'third' }] })
})
