import type { ChangedFile } from '../../core/api/landing.ts'
import type { LineComment, LineLocation } from '../../core/api/speech.ts'
import type { Hunk, Line, Patch } from './patch.ts'

const MAX_QUOTE_LENGTH = 200

/** `quote` is the start of the line's text. */
export type LineAnchor = LineLocation & { quote?: string }
export type LoadedPatch = Patch & { note?: string }

/** A comment that was sent has an author. One without is a draft. */
export type Remark = LineComment & LineAnchor & { author?: string }

export type Row = { key: string; file: ChangedFile } & (
  | { kind: 'file' | 'pending' }
  | { kind: 'hunk' | 'note'; text: string }
  | { kind: 'line'; hunk: Hunk; index: number }
  | { kind: 'remark'; remark: Remark }
)

export const getAnchorKey = ({ path, side, line }: LineAnchor) => `${side}:${line}:${path}`

export const getLineAnchor = (path: string, line: Line): LineAnchor => ({
  path,
  side: line.new === undefined ? 'old' : 'new',
  line: line.new ?? line.old!,
  quote: line.text.slice(0, MAX_QUOTE_LENGTH).toWellFormed(),
})

function emptyNote(file: ChangedFile): string {
  if (file.binary) return 'A binary file.'
  return file.status === 'renamed' ? 'Renamed, with no change.' : 'No line changed.'
}

/** The whole diff as one list, in which a file whose patch has not come yet is one tall row. */
export function rowsOf(
  files: ChangedFile[],
  patches: ReadonlyMap<string, LoadedPatch>,
  folded: ReadonlySet<string>,
  remarks: Remark[],
): Row[] {
  const remarksAt = new Map<string, Remark[]>()
  for (const remark of remarks) {
    remarksAt.set(getAnchorKey(remark), [...(remarksAt.get(getAnchorKey(remark)) ?? []), remark])
  }
  const rows: Row[] = []
  for (const file of files) {
    const key = (name: string) => `${name}:${file.path}`
    rows.push({ kind: 'file', key: key('file'), file })
    if (folded.has(file.path)) continue
    const patch = patches.get(file.path)
    if (!patch) {
      rows.push({ kind: 'pending', key: key('pending'), file })
      continue
    }
    if (patch.mode) rows.push({ kind: 'note', key: key('mode'), file, text: `Mode ${patch.mode}` })
    const shownLines = new Set<string>()
    patch.hunks.forEach((hunk, number) => {
      rows.push({ kind: 'hunk', key: key(`hunk${number}`), file, text: hunk.header })
      hunk.lines.forEach((line, index) => {
        const anchorKey = getAnchorKey(getLineAnchor(file.path, line))
        rows.push({ kind: 'line', key: anchorKey, file, hunk, index })
        shownLines.add(anchorKey)
        remarksAt.get(anchorKey)?.forEach((remark, nth) => {
          rows.push({ kind: 'remark', key: `remark${nth}:${anchorKey}`, file, remark })
        })
      })
    })
    // A draft that followed its line from another version may lie outside these hunks.
    remarks.forEach((remark, index) => {
      if (remark.author || remark.path !== file.path || shownLines.has(getAnchorKey(remark))) return
      const text = `On line ${remark.line}, outside the lines shown:`
      rows.push({ kind: 'note', key: key(`hidden${index}`), file, text })
      rows.push({ kind: 'remark', key: key(`draft${index}`), file, remark })
    })
    const text = patch.note ?? (patch.hunks.length === 0 ? emptyNote(file) : undefined)
    if (text) rows.push({ kind: 'note', key: key('note'), file, text })
  }
  // A row that is always there, to hold on to while the last patch arrives.
  rows.push({ kind: 'note', key: 'end', file: files.at(-1)!, text: 'End of the diff.' })
  return rows
}
