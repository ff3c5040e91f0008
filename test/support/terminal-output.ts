import * as fc from 'fast-check'
import type { Screen } from '../../core/terminal/screen.ts'

const csi = (...tails: string[]) => fc.constantFrom(...tails.map((tail) => `\x1b[${tail}`))
const small = fc.integer({ min: 1, max: 14 })

/** One whole piece of what programs write: text, a control character or an escape sequence. */
export const sequence = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.constantFrom(
      'word ',
      'a long run of text that wraps',
      'x',
      '漢字',
      'e\u0301',
      '🙂',
      '⚠️',
      '👩‍💻',
      '7️⃣',
      '🇯🇵',
    ),
  },
  { weight: 3, arbitrary: fc.constantFrom('\r\n', '\n', '\r', '\b', '\t', '\x1bM', '\x1bH') },
  fc.tuple(small, small).map(([y, x]) => `\x1b[${y};${x}H`),
  fc.tuple(small, fc.constantFrom(...'ABCDLMPX@S')).map(([count, final]) => `\x1b[${count}${final}`),
  csi('K', '1K', '2K', 'J', '2J', '2;4r', 'r', '3g'),
  csi('0m', '1m', '7m', '31m', '44m', '38;5;200m', '48;2;1;2;3m'),
  csi('?1049h', '?1049l', '?6h', '?6l', '4h', '4l'),
  csi('?1h', '?25l', '?25h', '?1002h', '?1006h', '?1004h', '?2004h', '?2031h', '>5u', '>1u', '<u', '5 q'),
  fc.constantFrom(
    '\x1b7',
    '\x1b8',
    '\x1b(0lqk\x1b(B',
    '\x1b)0\x0e',
    '\x0f',
    '\r\x1b[?7lcut off at the edge\x1b[?7h',
    '\x1b]2;a title\x07',
  ),
)

/** Also what no keyframe made of output alone could restore, and bytes that are not UTF-8. */
export const anyOutput = fc.oneof(
  { weight: 12, arbitrary: sequence.map((text) => Buffer.from(text)) },
  {
    weight: 6,
    arbitrary: fc
      .oneof(
        csi('?7l', '?7l', '?7h', '3J', '3J', '1J', '4h', '?47h', '?47l', '?1048h', '?1048l', 's', 'u', '!p'),
        csi('3b', '2T', '2Z', '2I', 'g', '?45h', '20h', '20l', '?2026h', '?2026l', '1"q', '0"q', '?2J', '?K'),
        csi('2 @', '2 A', "2'}", "2'~", '=3;2u', '1\n;2H', '?9h', '?1016h', '?66h'),
        fc.constantFrom(
          '\x1bc',
          '\x1b#8',
          '\x1b(A#',
          '\x1b*0\x1bn',
          '\x1bD',
          '\x1bE',
          '\u0301',
          '\u200d',
          '\ufe0f',
          '🏽',
          '🇯',
          '❤',
          '漢',
        ),
        fc.constantFrom('\u009b2C', '\x1b]0;題\x1b\\', '\x1bP$qm\x1b\\', '\x1b_note\x1b\\', '\x1b[', '\x18'),
        fc.constantFrom('\x1b7', '\x1b8', '\n'.repeat(9), '\n'.repeat(995)),
      )
      .map((text) => Buffer.from(text)),
  },
  fc.uint8Array({ minLength: 1, maxLength: 3 }).map((bytes) => Buffer.from(bytes)),
)

export function stateOf(screen: Screen) {
  return {
    size: screen.size,
    lines: screen.lines(),
    cursor: screen.cursor,
    modes: screen.modes,
    title: screen.title,
  }
}
