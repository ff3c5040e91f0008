import { ChevronDown, ChevronRight, Pencil, Trash2, UnfoldVertical } from 'lucide-react'
import { memo, type KeyboardEvent } from 'react'
import { count } from '../../core/api/count.ts'
import type { ChangedFile } from '../../core/api/landing.ts'
import { MAX_TEXT } from '../../core/api/limits.ts'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import styles from './diff.module.css'
import { tokensOf } from './highlight.ts'
import { LineCounts } from './line-counts.tsx'
import type { Hunk } from './patch.ts'
import type { Remark } from './rows.ts'

const MAX_LINE_LENGTH = 5000
const SIGNS = { added: '+', removed: '−', context: '' }
const ENDINGS = { crlf: 'CRLF', none: 'no newline at the end' }

interface FileHeaderProps {
  file: ChangedFile
  folded: boolean
  whole: boolean
  onFold(): void
  onWhole(): void
}

export function FileHeader({ file, folded, whole, onFold, onWhole }: FileHeaderProps) {
  return (
    <div className={styles.file}>
      <IconButton
        icon={folded ? ChevronRight : ChevronDown}
        label={folded ? 'Unfold' : 'Fold'}
        tabIndex={-1}
        onClick={onFold}
      />
      <strong className="truncate">{file.old_path ? `${file.old_path} → ${file.path}` : file.path}</strong>
      {file.status !== 'modified' && <Badge>{file.status}</Badge>}
      {file.affects && <Badge tone="amber">affects the {file.affects}</Badge>}
      <LineCounts {...file} />
      <IconButton
        icon={UnfoldVertical}
        label="Show the whole file"
        title="Show the whole file (W)"
        aria-pressed={whole}
        tabIndex={-1}
        onClick={onWhole}
      />
    </div>
  )
}

export const CodeLine = memo(function CodeLine(props: { path: string; hunk: Hunk; index: number }) {
  const line = props.hunk.lines[props.index]!
  const beyond = line.text.length - MAX_LINE_LENGTH
  const tokens =
    beyond > 0
      ? [{ text: line.text.slice(0, MAX_LINE_LENGTH) }]
      : tokensOf(props.path, props.hunk, props.index)
  return (
    <div className={styles.line} data-kind={line.kind}>
      <span className={styles.gutter} data-gutter>
        <span aria-hidden={line.kind === 'context'}>{line.old}</span>
        <span>{line.new}</span>
        <span>{SIGNS[line.kind]}</span>
      </span>
      <pre>
        {tokens.map(({ text, scope, changed }, index) => (
          <span key={index} data-scope={scope} data-changed={changed}>
            {text}
          </span>
        ))}
        {beyond > 0 && <small>and {count(beyond, 'more character')}</small>}
        {line.ending && line.kind !== 'context' && <small>{ENDINGS[line.ending]}</small>}
      </pre>
    </div>
  )
})

interface RemarkProps {
  remark: Remark
  editing: boolean
  onEdit(): void
  /** An empty text takes the comment away. */
  onChange(text: string): void
  onDone(): void
}

export function RemarkBox({ remark, editing, onEdit, onChange, onDone }: RemarkProps) {
  const press = (event: KeyboardEvent) => {
    if (event.key !== 'Escape' && !(event.key === 'Enter' && (event.ctrlKey || event.metaKey))) return
    event.preventDefault()
    onDone()
  }
  if (editing) {
    return (
      <div className={styles.remark}>
        <textarea
          autoFocus
          aria-label={`Comment on line ${remark.line}`}
          placeholder="What should change here?"
          maxLength={MAX_TEXT}
          value={remark.text}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={press}
        />
        <Button small title="Esc" onClick={onDone}>
          Done
        </Button>
      </div>
    )
  }
  return (
    <div className={styles.remark}>
      <Badge tone={remark.author ? 'neutral' : 'accent'}>{remark.author ?? 'Not sent yet'}</Badge>
      <p>{remark.text}</p>
      {!remark.author && (
        <>
          <IconButton icon={Pencil} label="Edit the comment" onClick={onEdit} />
          <IconButton icon={Trash2} label="Delete the comment" onClick={() => onChange('')} />
        </>
      )}
    </div>
  )
}
