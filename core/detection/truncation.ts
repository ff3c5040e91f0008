import { unboxed, type Frame } from './frame.ts'
import type { Menu } from './menu.ts'

/** The lines with which agents replace the rows of a dialog that do not fit. */
const OVERFLOW_INDICATORS = [
  /^[↑↓▲▼]$/,
  /^[↑↓] +\d+(?:\. | more\b)/,
  /^\+\d+ more options?\b/,
  /^… \+\d+ lines?\b/,
  /^\[… \d+ lines?\]/,
  /^\.\.\. (?:first |last )?\d+ (?:lines? )?hidden\b/,
]
const OPTION_COUNTER = /^option \d+\/(?<total>\d+)\b/
const APPROVAL = /^(?:Yes|Allow|Always allow)\b/

/** An inline agent leaves the cursor on a blank row under its dialog. */
const BOTTOM_MARGIN_ROWS = 2

/** The most rows that OpenCode draws from the heading to the buttons, by where it puts its key hints. */
const CLIPPED_ROWS = { hintsBeside: 12, hintsBelow: 10 }

/** Codex previews this many rows of a diff, even if the last one ends in the middle of a line. */
const PREVIEW_ROWS = 3

export interface DialogRegion {
  /** The dialog's text, as it is in the frame. */
  text: string
  /** The agent keeps the top of a dialog on screen, and drops rows further down. */
  pinned: boolean
}

/** Whether the screen lacks part of a dialog's command, diff or options. In doubt, it does. */
export function isTruncated(region: DialogRegion, menu: Menu, frame: Frame): boolean {
  const lines = unboxed(region.text).map((line) => line.trim())
  return (
    lines.some((line) => OVERFLOW_INDICATORS.some((indicator) => indicator.test(line))) ||
    lacksOptions(lines, menu) ||
    isTopOffScreen(region, frame) ||
    isClippedBox(region.text, frame) ||
    isPartialDiffPreview(region.text, frame)
  )
}

function lacksOptions(lines: string[], { options, layout }: Menu): boolean {
  const firstIsHidden = layout === 'column' && options.some((option) => /^\d+\. /.test(option))
  const refusalIsHidden = options.length > 0 && options.every((option) => APPROVAL.test(option))
  const totals = lines.map((line) => Number(OPTION_COUNTER.exec(line)?.groups?.total ?? 0))
  return firstIsHidden || refusalIsHidden || Math.max(...totals) > options.length
}

function isTopOffScreen({ text, pinned }: DialogRegion, frame: Frame): boolean {
  const fillsScreen = frame.text.split('\n').length >= frame.rows - BOTTOM_MARGIN_ROWS
  return !pinned && text !== '' && fillsScreen && frame.text.startsWith(text)
}

/** OpenCode's permission box has a maximum height. It gives a diff a scrollbar, and clips anything else silently. */
function isClippedBox(text: string, frame: Frame): boolean {
  if (!/^ +┃ {2}△ /.test(text)) return false
  if (/^ +┃ +→ Edit /.test(text.split('\n')[1] ?? '')) return /[▀▄█]$/m.test(text)
  const hintsBeside = /^ +┃ {3}(?:Allow once|Confirm) .*⇆/m.test(frame.text)
  return text.split('\n').length >= CLIPPED_ROWS[hintsBeside ? 'hintsBeside' : 'hintsBelow']
}

/** Codex asks about an edit under a collapsed preview, whose heading has the counts of the whole diff. */
function isPartialDiffPreview(text: string, frame: Frame): boolean {
  if (!/^ {2}Would\s+you\s+like\s+to\s+make\s+the\s+following\s+edits/m.test(text)) return false
  const lines = frame.text.split('\n')
  const question = lines.findLastIndex((line) => line.startsWith('  Would you like'))
  const heading = lines.findLastIndex((line, row) => row < question && /^\S/.test(line))
  const entry = lines.slice(lines[heading]?.startsWith('• ') ? heading : question)
  const counts = /\(\+(?<added>\d+)\s+-(?<removed>\d+)\)/.exec(entry.join('\n'))?.groups
  const countRows = (sign: string) => entry.filter((line) => /^ +\d+ (.)/.exec(line)?.[1] === sign).length
  if (countRows('+') !== Number(counts?.added) || countRows('-') !== Number(counts?.removed)) return true
  const end = entry.findIndex((line) => line.trim() === '+ Show details')
  return end > PREVIEW_ROWS && (entry[end - 1]?.length ?? 0) >= frame.columns - 1
}
