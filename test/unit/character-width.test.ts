import { Unicode11Addon } from '@xterm/addon-unicode11'
import type { Terminal } from '@xterm/headless'
import { expect, vi } from 'vitest'
import { exportRecording } from '../../core/recording/export.ts'
import { CHUNK_BYTES } from '../../core/recording/recorder.ts'
import * as characterWidth from '../../core/terminal/character-width.ts'
import * as exactState from '../../core/terminal/exact-state.ts'
import { Screen } from '../../core/terminal/screen.ts'
import { test } from '../support/studio-test.ts'

const SIZE = { cols: 40, rows: 4 }
const SEQUENCES = ['⚠️', '7️⃣', '👋🏽', '☝🏽', '👩‍💻', '👨‍👩‍👧‍👦', '❤️‍🔥', '🏳️‍⚧️', '🧑🏽‍🤝‍🧑🏻', '🇯🇵', '🏴󠁧󠁢󠁥󠁮󠁧󠁿', '🫧']
/** As an agent does, it places each bar by its own count of cells. */
const OUTPUT = SEQUENCES.map((sequence, index) => `${sequence}\x1b[${3 * index + 3}G|`).join('')
const EXPECTED_LINE = `${SEQUENCES.join('|')}|`

function createScreen(output: string, size = SIZE): Screen {
  const screen = new Screen(size)
  screen.write(output)
  return screen
}

test.for(SEQUENCES)('%s is one cell of width 2, wherever the output is cut', (sequence) => {
  const bytes = Buffer.from(sequence)
  for (let index = 0; index < bytes.length; index++) {
    const original = new Screen(SIZE)
    original.write(bytes.subarray(0, index))
    const restored = new Screen(SIZE)
    restored.restore(original.restate())
    restored.write(bytes.subarray(index))
    expect([restored.cursor.x, restored.buffer.getLine(0).getCell(0).getChars()]).toEqual([2, sequence])
  }
})

test.for([
  ['a\u200bb', 2],
  ['a\ufe0f', 1],
  ['a🏽', 3],
  ['⚠', 1],
  ['✔\ufe0e', 1],
  ['👩\u200da', 3],
  ['a\u200d💻', 3],
  ['🇯🇵🇺🇸🇯', 5],
  ['कि', 2],
  ['漢\u0301', 2],
] as const)('%s takes %i cells', ([text, expectedWidth]) => {
  expect(createScreen(text).cursor.x).toBe(expectedWidth)
})

test('a sequence that widens wraps whole in the last column, and overwrites nothing in insert mode', () => {
  expect(createScreen('abc⚠️d', { cols: 4, rows: 2 }).lines()).toEqual(['abc', '⚠️d'])
  expect(createScreen('word\r\x1b[4h⚠️🇯🇵').text()).toBe('⚠️🇯🇵word')
})

test('keyframes, history, search and export keep every part of a sequence', async ({ studio }) => {
  const pane = studio.pane('p1', SIZE)
  pane.write(`${OUTPUT}\r\n`, 300)
  expect(createScreen(pane.screen.keyframe()).text()).toBe(EXPECTED_LINE)
  pane.recorder.close()

  expect(await studio.reader.history('p1')).toBe(EXPECTED_LINE)
  for (const sequence of SEQUENCES) expect(studio.search(sequence), sequence).toHaveLength(1)
  const { pieces } = await exportRecording(studio.reader, pane.row, { format: 'text', redact: true })
  expect([...pieces].join('')).toContain(EXPECTED_LINE)
})

test.for(['a resize', 'two full chunks'])(
  'a recording of version 0.1.0 shows whole sequences after the keyframes of %s',
  (cause, { studio }) => {
    // The emulator and the keyframes of that version.
    vi.spyOn(characterWidth, 'installCharacterWidths').mockImplementationOnce((terminal: Terminal) => {
      terminal.loadAddon(new Unicode11Addon())
      terminal.unicode.activeVersion = '11'
    })
    const { exactStateOf } = exactState
    vi.spyOn(exactState, 'exactStateOf').mockImplementation((terminal) => ({
      ...exactStateOf(terminal),
      joinsEmoji: undefined,
    }))
    const pane = studio.pane('p1', SIZE)
    pane.write(`${OUTPUT}\r\n`, 300)
    if (cause === 'a resize') pane.screen.resize({ cols: 50, rows: 5 })
    else for (let count = 0; count < 2; count++) pane.write('\0'.repeat(CHUNK_BYTES), 300)
    pane.write('end', 300)
    pane.recorder.close()
    vi.restoreAllMocks()

    expect(pane.screen.text()).not.toContain('👩‍💻')
    expect(studio.reader.screen('p1').text()).toBe(`${EXPECTED_LINE}\nend`)
  },
)
