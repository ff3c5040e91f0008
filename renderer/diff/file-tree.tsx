import { useVirtualizer } from '@tanstack/react-virtual'
import { Folder, TriangleAlert } from 'lucide-react'
import { useEffect, useMemo, useRef } from 'react'
import type { ChangedFile } from '../../core/api/landing.ts'
import styles from './diff.module.css'
import { LineCounts } from './line-counts.tsx'

const ROW_PX = 24
const TONES = { added: 'green', deleted: 'red', modified: 'amber', renamed: 'accent' }

type Entry = { name: string; depth: number; file?: ChangedFile }

/** Git lists a folder's files together, so each folder is entered once. */
function entriesOf(files: ChangedFile[]): Entry[] {
  let open: string[] = []
  return files.flatMap((file) => {
    const folders = file.path.split('/')
    const name = folders.pop()!
    const first = folders.findIndex((folder, depth) => folder !== open[depth])
    open = folders
    const entered = first < 0 ? [] : folders.slice(first).map((one, at) => ({ name: one, depth: first + at }))
    return [...entered, { name, depth: folders.length, file }]
  })
}

interface FileTreeProps {
  files: ChangedFile[]
  current?: string
  onPick(path: string): void
}

/** The diff's own keys move between files, so only the current one is a stop for Tab. */
export function FileTree({ files, current, onPick }: FileTreeProps) {
  const scroller = useRef<HTMLElement>(null)
  const entries = useMemo(() => entriesOf(files), [files])
  const list = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 10,
  })
  const at = entries.findIndex(({ file }) => file && file.path === current)
  useEffect(() => void (at >= 0 && list.scrollToIndex(at)), [list, at])
  return (
    <nav ref={scroller} className={styles.tree} aria-label="Files">
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const { name, depth, file } = entries[index]!
          const style = { top: start, height: ROW_PX, paddingLeft: 12 + 10 * depth }
          return file ? (
            <button
              key={index}
              type="button"
              style={style}
              title={`${file.path}, ${file.status}`}
              aria-current={index === at}
              tabIndex={index === at ? 0 : -1}
              onClick={() => onPick(file.path)}
            >
              <b data-tone={TONES[file.status]} aria-hidden>
                {file.status[0]!.toUpperCase()}
              </b>
              <span className="truncate">{name}</span>
              {file.affects && <TriangleAlert data-tone="amber" aria-label={`Affects the ${file.affects}`} />}
              <LineCounts {...file} />
            </button>
          ) : (
            <p key={index} className="faint" style={style}>
              <Folder aria-hidden />
              <span className="truncate">{name}</span>
            </p>
          )
        })}
      </div>
    </nav>
  )
}
