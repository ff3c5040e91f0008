import { expect } from 'vitest'
import { findHitScreen } from '../../core/recording/hit-screen.ts'
import { Screen } from '../../core/terminal/screen.ts'
import { agentCasts } from '../support/casts.ts'
import type { Studio } from '../support/studio.ts'
import { test } from '../support/studio-test.ts'

const CLEAR = '\x1b[H\x1b[2J\x1b[3J'
const createLines = (count: number) => Array.from({ length: count }, (_, n) => `line ${n}\r\n`).join('')

/** Paints the screen of a hit as the window does, and reads the marked cells and the row above them. */
function readMark(studio: Studio, hit: ReturnType<Studio['search']>[number]) {
  const found = findHitScreen(studio.reader.readChunk(hit.pane, hit.source.chunk), hit)
  if (!found) return undefined
  const { size, paint, row, column, cell_count } = found
  const screen = new Screen(size)
  screen.write(paint)
  const { buffer } = screen
  const cells = Array.from({ length: cell_count }, (_, index) => {
    const cell = buffer
      .getLine(buffer.baseY + row + Math.floor((column + index) / size.cols))
      .getCell((column + index) % size.cols)
    return cell.getChars() || ' '.repeat(cell.getWidth())
  })
  const above = buffer.baseY + row > 0 ? buffer.getLine(buffer.baseY + row - 1).translateToString(true) : ''
  screen.dispose()
  return { marked: cells.join(''), above }
}

test.for([
  ['1,200 lines', '', createLines(1200)],
  ['100,000 lines', '', createLines(100_000)],
  ['100,000 blank lines', '', '\n'.repeat(100_000)],
  ['a clear', '', `${CLEAR}other text`],
  ['a full reset', '', '\x1bcother text'],
  ['the alternate screen', '', '\x1b[?1049hother text'],
  ['the end of the alternate screen', '\x1b[?1049h', '\x1b[?1049lother text'],
  ['a clear of the alternate screen', '\x1b[?1049h', `${CLEAR}other text`],
  ['nothing', createLines(60_000), ''],
])('a hit is marked with %s after it in the same millisecond', ([, before, after], { studio }) => {
  const pane = studio.pane('p1')
  const output = `${before}context\r\n錯誤: the Needle is here\r\n${after}`
  for (let offset = 0; offset < output.length; offset += 65_536)
    pane.write(output.slice(offset, offset + 65_536))
  pane.recorder.close()
  expect(studio.search('needle').map((hit) => readMark(studio, hit))).toEqual([
    { marked: 'Needle', above: 'context' },
  ])
})

test('equal lines of one burst each lead to their own place, and not to a longer line', ({ studio }) => {
  const pane = studio.pane('p1')
  const sections = ['first', 'second', 'third'].map((name) => `${name}\r\nerror 1\r\n${createLines(700)}`)
  pane.write(`${sections.join('')}last\r\nerror 12\r\n`)
  pane.recorder.close()
  expect(studio.search('error 1').map((hit) => readMark(studio, hit).above)).toEqual([
    'last',
    'third',
    'second',
    'first',
  ])
})

test('a wrapped hit in a live pane is marked, before and after its chunk is sealed', ({ studio }) => {
  const pane = studio.pane('p1', { cols: 30, rows: 10 })
  pane.write(`${'.'.repeat(25)} straddling words\r\n${createLines(100)}`, 300)
  const [hit] = studio.search('straddling')
  expect(readMark(studio, hit).marked).toBe('straddling')
  pane.write(CLEAR)
  pane.recorder.close()
  expect(readMark(studio, hit).marked).toBe('straddling')
})

test("the hits in real agents' output are marked", ({ studio }) => {
  const casts = agentCasts().filter((_, index) => index % 6 === 0)
  casts.forEach((cast, index) => studio.perform(`p${index}`, cast).recorder.close())
  const hits = studio.search('the', 1000)
  expect(hits.length).toBeGreaterThan(10)
  for (const hit of hits) expect(readMark(studio, hit)?.marked, hit.text).toBe(hit.text.slice(...hit.match))
})
