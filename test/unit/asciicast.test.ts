import { expect, test } from 'vitest'
import { formatCast } from '../../core/terminal/asciicast.ts'
import { parseCast } from '../support/casts.ts'

const V3 = '{"version":3,"term":{"cols":80,"rows":24}}'
const size = { cols: 80, rows: 24 }

test('version 3 counts intervals and version 2 counts from the start', () => {
  const events = [
    { t: 0.5, type: 'output', data: 'a' },
    { t: 2, type: 'resize', size: { cols: 100, rows: 30 } },
    { t: 2.25, type: 'exit', code: 3 },
  ] as const
  const lines = (version: 2 | 3) => [...formatCast({ version, size }, events)]
  expect(lines(3).slice(1)).toEqual(['[0.5,"o","a"]\n', '[1.5,"r","100x30"]\n', '[0.25,"x","3"]\n'])
  expect(lines(2).slice(1)).toEqual(['[0.5,"o","a"]\n', '[2,"r","100x30"]\n'])
  expect(parseCast(lines(3).join(''), 'f').events).toEqual(events)
  expect(parseCast(lines(2).join(''), 'f').events).toEqual(events.slice(0, 2))
})

test('a BOM, CRLF, comments, blank lines and unknown events change nothing but the time', () => {
  const cast = parseCast(`\ufeff${V3}\r\n# note\r\n\r\n[1,"z",{}]\r\n[1,"o","a"]`, 'f')
  expect(cast).toMatchObject({ size, events: [{ t: 2, type: 'output', data: 'a' }] })
})

test.for([
  ['', 'f is empty'],
  ['hello', 'f:1: this is not JSON'],
  ['{"version":4,"width":80,"height":24}', 'version 1, 2 or 3'],
  ['{"version":2,"width":0,"height":24}', 'f:1: width'],
  [`${V3}\n[1,"o","cut`, 'f:2: this is not JSON, or is cut short'],
  [`${V3}\n[-1,"o","a"]`, 'f:2: the time -1'],
  [`${V3}\n\n[1,"r","99999x2"]`, 'f:3: cols'],
  [`${V3}\n${V3}`, 'f:2: an event is'],
])('%j is refused with its line and cause', ([text, cause]) => {
  expect(() => parseCast(text, 'f')).toThrow(cause)
})
