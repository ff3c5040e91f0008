export interface Line {
  kind: 'context' | 'added' | 'removed'
  text: string
  /** Its number in the old file and in the new one. */
  old?: number
  new?: number
  /** The part that differs from the line which it replaces, or which replaces it. */
  changed?: [start: number, end: number]
  /** A line ending that is not a plain newline. */
  ending?: 'crlf' | 'none'
}

export interface Hunk {
  header: string
  lines: Line[]
}

export interface Patch {
  hunks: Hunk[]
  /** Such as `100644 → 100755`. */
  mode?: string
}

/** Reads git's patch of one file. Unlike a strict parser, it takes a patch that was cut inside a hunk. */
export function parsePatch(patch: string): Patch {
  const hunks: Hunk[] = []
  let lines: Line[] | undefined
  let [before, after] = [0, 0]
  for (const raw of patch.split('\n')) {
    const start = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(raw)
    if (start) {
      ;[before, after] = [Number(start[1]), Number(start[2])]
      hunks.push({ header: raw, lines: (lines = []) })
    }
    // A file that became a link, or the reverse, has two patches.
    if (raw.startsWith('diff ')) lines = undefined
    if (start || !lines) continue
    const body = raw.endsWith('\r')
      ? { text: raw.slice(1, -1), ending: 'crlf' as const }
      : { text: raw.slice(1) }
    if (raw[0] === '+') lines.push({ kind: 'added', ...body, new: after++ })
    if (raw[0] === '-') lines.push({ kind: 'removed', ...body, old: before++ })
    if (raw[0] === ' ') lines.push({ kind: 'context', ...body, old: before++, new: after++ })
    const last = lines.at(-1)
    if (raw[0] === '\\' && last) last.ending = 'none'
  }
  for (const hunk of hunks) markChanges(hunk.lines)
  const mode = /^old mode (\d+)\nnew mode (\d+)$/m.exec(patch)
  return { hunks, mode: mode ? `${mode[1]} → ${mode[2]}` : undefined }
}

/** Where some lines give way to as many others, they are taken as pairs. */
function markChanges(lines: Line[]): void {
  const endOf = (kind: Line['kind'], from: number) => {
    while (lines[from]?.kind === kind) from++
    return from
  }
  for (let at = 0; at < lines.length;) {
    const middle = endOf('removed', at)
    const end = endOf('added', middle)
    if (end - middle === middle - at) {
      for (let pair = 0; pair < middle - at; pair++) markPair(lines[at + pair]!, lines[middle + pair]!)
    }
    at = Math.max(end, at + 1)
  }
}

const wordsOf = ({ text }: Line): string[] => text.match(/[\p{L}\p{N}_]+|./gsu) ?? []

function markPair(removed: Line, added: Line): void {
  const [before, after] = [wordsOf(removed), wordsOf(added)]
  let [head, tail] = [0, 0]
  const shortest = Math.min(before.length, after.length)
  while (head < shortest && before[head] === after[head]) head++
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  const [prefix, suffix] = [before.slice(0, head).join(''), before.slice(before.length - tail).join('')]
  if ((prefix + suffix).trim() === '') return
  for (const line of [removed, added]) line.changed = [prefix.length, line.text.length - suffix.length]
}
