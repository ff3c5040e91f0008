import { count } from '../../core/api/count.ts'
import type { ChangedFile, Diff } from '../../core/api/landing.ts'
import { useAnswer } from '../host/answer.ts'
import { LineCounts } from './line-counts.tsx'
import { parsePatch } from './patch.ts'
import { patchQuestion } from './patches.ts'
import styles from './preview.module.css'

const FILES_SHOWN = 4
const LINES_SHOWN = 6
const MAX_PREVIEWED_LINES = 500

function FirstLines({ diff, file, most }: { diff: Diff; file: ChangedFile; most: number }) {
  const { value } = useAnswer('diff.patch', patchQuestion(diff, file, 0))
  const lines = parsePatch(value?.patch ?? '').hunks.flatMap((hunk) => hunk.lines)
  // Its height is known beforehand, so that no button moves when the lines arrive.
  return (
    <pre style={{ height: `${Math.min(most, file.added + file.removed)}lh` }}>
      {lines.slice(0, most).map(({ kind, text }, index) => (
        <span key={index} className="truncate" data-tone={kind === 'added' ? 'green' : 'red'}>
          {kind === 'added' ? '+' : '−'} {text.slice(0, 200)}
        </span>
      ))}
    </pre>
  )
}

/** The start of a diff, small enough for a card. */
export function DiffPreview({ diff, onOpen }: { diff: Diff; onOpen(path?: string): void }) {
  if (diff.total.files === 0) return <p className="faint">It changes no file.</p>
  const files = diff.files.slice(0, FILES_SHOWN)
  const most = Math.floor(LINES_SHOWN / files.length)
  return (
    <ul className={styles.preview} aria-label="Changed files">
      {files.map((file) => (
        <li key={file.path}>
          <button type="button" title={file.path} onClick={() => onOpen(file.path)}>
            <span className="truncate">{file.path}</span>
            <LineCounts {...file} />
          </button>
          {most > 1 && file.added + file.removed <= MAX_PREVIEWED_LINES && (
            <FirstLines diff={diff} file={file} most={most} />
          )}
        </li>
      ))}
      {diff.total.files > files.length && (
        <li>
          <button type="button" className="muted" onClick={() => onOpen()}>
            All {count(diff.total.files, 'file')}
            <LineCounts {...diff.total} />
          </button>
        </li>
      )}
    </ul>
  )
}
