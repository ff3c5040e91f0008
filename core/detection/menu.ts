import type { Dialog } from '../api/agent-status.ts'
import { oneLine, unboxed, type Frame } from './frame.ts'
import { removeQuestionCountdown } from './timers.ts'

const POINTER = /^ *[❯›●>] /
const NUMBERED = /^(?<lead> *(?:[❯›●>↑↓] +)?)(?<number>\d+)\. +(?<label>.*)/

/** A dialog as the screen shows it, with what it takes to answer it. */
export interface Menu extends Pick<Dialog, 'question' | 'detail' | 'options' | 'truncated'> {
  layout: 'numbered' | 'column' | 'row'
  /** The option that Enter would pick, where the screen shows it. */
  selected?: number
}

type Choices = Pick<Menu, 'options' | 'layout' | 'selected'> & { firstLine: number }

/** `body` is the dialog's text. Its options are in it, unless they are `buttons` side by side. */
export function readMenu(body: string, buttons: string | undefined, frame: Frame): Menu {
  const lines = unboxed(body)
  const { firstLine, ...choices } =
    buttons === undefined
      ? (numberedChoices(lines, frame.columns) ?? pointedChoices(lines))
      : buttonChoices(lines, buttons, frame)
  const above = lines.slice(0, firstLine)
  return {
    ...choices,
    question: questionIn(above.map(removeQuestionCountdown), frame.columns),
    detail: outdented(above),
  }
}

function numberedChoices(lines: string[], columns: number): Choices | undefined {
  // The last list, since a plan or a diff above the options may hold lists of its own.
  const firstLine = lines.findLastIndex((line) => NUMBERED.exec(line)?.groups?.number === '1')
  if (firstLine < 0) return undefined
  const blocks: string[][] = []
  let selected: number | undefined
  let indent = Infinity
  for (const line of lines.slice(firstLine)) {
    const { lead = '', number, label = '' } = NUMBERED.exec(line)?.groups ?? {}
    if (Number(number) === blocks.length + 1) {
      if (POINTER.test(line)) selected = blocks.length
      blocks.push([label.padStart(line.length)])
      indent = lead.length
    } else if (line.search(/\S/) >= indent) blocks.at(-1)?.push(line)
    else indent = Infinity
  }
  return { firstLine, options: blocks.map((block) => optionIn(block, columns)), selected, layout: 'numbered' }
}

/** An option's label and its description, which stands either beside the label or under it. */
function optionIn(block: string[], columns: number): string {
  const beside = /^ *\S.*?(?<! ) {2,}(?=\S)/.exec(block[0] ?? '')?.[0].length
  if (!beside) return unwrapped(block, columns).join(' — ')
  const column = (from: number, to?: number) => oneLine(block.map((line) => line.slice(from, to)).join('\n'))
  return `${column(0, beside)} — ${column(beside)}`
}

function pointedChoices(lines: string[]): Choices {
  const pointed = lines.findLastIndex((line) => POINTER.test(line))
  const indent = POINTER.exec(lines[pointed] ?? '')?.[0].length
  if (!indent) return { firstLine: lines.length, options: [], layout: 'column' }
  const isOption = (index: number) => lines[index]?.search(/\S/) === indent
  let [first, last] = [pointed, pointed]
  while (isOption(first - 1)) first--
  while (isOption(last + 1)) last++
  const options = lines.slice(first, last + 1).map((line) => line.slice(indent))
  return { firstLine: first, options, selected: pointed - first, layout: 'column' }
}

function buttonChoices(lines: string[], buttons: string, { highlighted }: Frame): Choices {
  const options = buttons.trim().split(/ {2,}/)
  const lit = highlighted()
  const selected = options.findIndex((option) => lit.includes(option))
  return { firstLine: lines.length, options, selected: selected < 0 ? undefined : selected, layout: 'row' }
}

/** The most that a dialog's border and padding take from the right of a line. */
const MARGIN = 6

/** Joins a line to the one before if its first word would not have fitted there. */
function unwrapped(lines: string[], columns: number): string[] {
  const joined: string[] = []
  for (const [index, line] of lines.entries()) {
    const [word = ''] = line.trim().split(' ')
    const before = lines[index - 1]
    const wraps = word && before && before.length + word.length + MARGIN >= columns
    joined.push(wraps ? `${joined.pop()} ${line}` : line)
  }
  return joined.map(oneLine).filter(Boolean)
}

/** The last line that asks something, or else the heading. */
function questionIn(lines: string[], columns: number): string {
  const texts = unwrapped(lines, columns)
  const asked = texts.map((text) => /^\p{L}.*\S[?？](?= |$)/u.exec(text)?.[0]).findLast(Boolean)
  return asked ?? texts[0] ?? ''
}

function outdented(lines: string[]): string {
  const indent = Math.min(...lines.filter(Boolean).map((line) => line.search(/\S/)))
  const text = lines.map((line) => line.slice(indent)).join('\n')
  return text.replace(/\n{3,}/g, '\n\n').replace(/^\n\n?|\n\n?$/g, '')
}
