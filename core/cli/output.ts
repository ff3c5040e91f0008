import { styleText } from 'node:util'
import type { Command } from 'commander'
import { eastAsianWidth } from 'get-east-asian-width'
import { inertJson } from '../api/inert-json.ts'

export function wantsJson(command: Command): boolean {
  return command.optsWithGlobals<{ json?: boolean }>().json === true
}

/** Text from agents and users must not steer the terminal that shows it. */
export function inert(text: string): string {
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, '\ufffd')
}

/** Text in a style, on a terminal with colour. Node's test for that heeds NO_COLOR and TERM=dumb. */
export function styled(stream: NodeJS.WriteStream, style: 'bold' | 'red' | 'cyan', text: string): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text
}

/** Prints a result as JSON if `--json` was given, and for a person otherwise. */
export function print<T>(command: Command, value: T, forPerson: (value: T) => string = () => ''): void {
  const text = wantsJson(command) ? inertJson(value ?? {}) : inert(forPerson(value))
  if (text) process.stdout.write(`${text}\n`)
}

type Cell = string | number | null | undefined

const WIDE_SPACE = '\u3000'

/** The columns that a terminal gives a text: two for CJK and emoji, none for an accent. */
function widthOf(text: string): number {
  let width = 0
  for (const character of text.replace(/\p{RGI_Emoji}/gv, WIDE_SPACE).replace(/\p{Mark}/gu, ''))
    width += eastAsianWidth(character.codePointAt(0) ?? 0)
  return width
}

/** Rows in aligned columns, or `empty` if there are none. */
export function table(head: string[], rows: Cell[][], empty: string): string {
  if (rows.length === 0) return empty
  const lines = [head, ...rows].map((row) => row.map((cell) => String(cell ?? '').replace(/\s+/g, ' ')))
  const widths = head.map((_, column) =>
    lines.reduce((most, row) => Math.max(most, widthOf(row[column] ?? '')), 0),
  )
  return lines
    .map((row) =>
      row
        .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell)))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}
