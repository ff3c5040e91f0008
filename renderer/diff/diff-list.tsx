import { useVirtualizer } from '@tanstack/react-virtual'
import { useCallback, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from 'react'
import type { KeyboardEvent, MouseEvent } from 'react'
import type { Diff } from '../../core/api/landing.ts'
import { CodeLine, FileHeader, RemarkBox } from './diff-rows.tsx'
import styles from './diff.module.css'
import { FileTree } from './file-tree.tsx'
import { usePatches } from './patches.ts'
import { getAnchorKey, getLineAnchor, rowsOf, type LineAnchor, type Remark, type Row } from './rows.ts'

const LINE_PX = 20
const FILE_PX = 34
const NO_REMARKS: Remark[] = []

export interface DiffListProps {
  diff: Diff
  /** The file to begin at. */
  path?: string
  remarks?: Remark[]
  /** Lines can be commented on if this is given. */
  onRemark?(anchor: LineAnchor, text: string): void
  /** The old side is not what the comments will be read against, so it takes none. */
  newSideOnly?: boolean
}

function heightOf(row: Row): number {
  if (row.kind === 'pending') return LINE_PX * (row.file.added + row.file.removed + 1)
  return row.kind === 'file' ? FILE_PX : LINE_PX
}

function toggled(paths: ReadonlySet<string>, path: string): Set<string> {
  const next = new Set(paths)
  if (!next.delete(path)) next.add(path)
  return next
}

/** Every file of a diff in one list, of which only the rows in view are fetched, coloured and drawn. */
export default function DiffList({ diff, path, remarks = NO_REMARKS, onRemark, newSideOnly }: DiffListProps) {
  const id = useId()
  const scroller = useRef<HTMLDivElement>(null)
  const { patches, need } = usePatches(diff)
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set())
  const [whole, setWhole] = useState<ReadonlySet<string>>(new Set())
  const [editing, setEditing] = useState<LineAnchor>()
  const [cursorKey, setCursorKey] = useState(`file:${path}`)
  const rows = useMemo(() => {
    const begun = remarks.some((one) => !one.author && editing && getAnchorKey(one) === getAnchorKey(editing))
    return rowsOf(
      diff.files,
      patches,
      folded,
      editing && !begun ? [...remarks, { ...editing, text: '' }] : remarks,
    )
  }, [diff, patches, folded, remarks, editing])
  const indexes = useMemo(() => new Map(rows.map((row, index) => [row.key, index])), [rows])
  const cursor = indexes.get(cursorKey) ?? 0
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]!.key, [rows]),
    estimateSize: (index) => heightOf(rows[index]!),
    overscan: 20,
  })
  const items = list.getVirtualItems()
  const inView = items.filter(({ end }) => end > (list.scrollOffset ?? 0))

  useEffect(() => {
    for (const file of new Set(inView.map(({ index }) => rows[index]!.file))) {
      if (!folded.has(file.path)) void need(file, whole.has(file.path))
    }
  })

  // It takes the keyboard from the page around it, and from nothing else.
  useEffect(() => {
    if (document.activeElement?.contains(scroller.current)) scroller.current!.focus()
  }, [])

  // A patch seldom has the height that was guessed for it, so a row in view is held in place as rows come.
  const anchor = useRef({ key: cursorKey, below: 0 })
  useLayoutEffect(() => {
    const held = list.measurementsCache[indexes.get(anchor.current.key) ?? -1]
    if (held) scroller.current!.scrollTop = held.start - anchor.current.below
  }, [list, indexes])
  const holdRow = () => {
    const top = scroller.current!.scrollTop
    const first = list.getVirtualItemForOffset(top)
    if (!first) return
    const held = rows[first.index]!.kind === 'pending' ? list.measurementsCache[first.index + 1] : first
    if (held) anchor.current = { key: String(held.key), below: held.start - top }
  }

  const moveTo = (index: number, align: 'auto' | 'start' = 'auto') => {
    if (!rows[index]) return
    setCursorKey(rows[index].key)
    // Not `scrollToIndex`, which would go on chasing an index that arriving rows give another meaning.
    scroller.current!.scrollTop = list.getOffsetForIndex(index, align)?.[0] ?? 0
    holdRow()
  }
  const act = (row: Row) => {
    if (row.kind === 'file') setFolded(toggled(folded, row.file.path))
    if (row.kind === 'remark' && !row.remark.author) setEditing(row.remark)
    if (row.kind !== 'line' || !onRemark) return
    const anchor = getLineAnchor(row.file.path, row.hunk.lines[row.index]!)
    if (anchor.side === 'new' || !newSideOnly) setEditing(anchor)
  }
  const press = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return
    const page = Math.floor(event.currentTarget.clientHeight / LINE_PX) - 2
    const step = (by: number) => () => {
      const to = Math.max(0, Math.min(rows.length - 1, cursor + by))
      moveTo(rows[to]!.kind === 'pending' ? to + Math.sign(by) : to)
    }
    const toFile = (index: number) => () => moveTo(index, 'start')
    const keys = new Map<string, () => void>([
      ['ArrowDown', step(1)],
      ['ArrowUp', step(-1)],
      ['j', step(1)],
      ['k', step(-1)],
      ['PageDown', step(page)],
      ['PageUp', step(-page)],
      ['End', step(rows.length)],
      ['Home', step(-rows.length)],
      ['n', toFile(rows.findIndex((row, at) => at > cursor && row.kind === 'file'))],
      ['p', toFile(rows.findLastIndex((row, at) => at < cursor && row.kind === 'file'))],
      ['w', () => setWhole(toggled(whole, rows[cursor]!.file.path))],
      ['Enter', () => act(rows[cursor]!)],
    ])
    if (keys.has(event.key)) event.preventDefault()
    keys.get(event.key)?.()
  }
  const click = ({ target }: MouseEvent) => {
    const row = rows[Number((target as Element).closest('[data-index]')?.getAttribute('data-index') ?? -1)]
    if (!row) return
    setCursorKey(row.key)
    if ((target as Element).closest('[data-gutter]')) act(row)
  }

  const content = (row: Row) => {
    const { path: name } = row.file
    switch (row.kind) {
      case 'file':
        return (
          <FileHeader
            file={row.file}
            folded={folded.has(name)}
            whole={whole.has(name)}
            onFold={() => act(row)}
            onWhole={() => setWhole(toggled(whole, name))}
          />
        )
      case 'line':
        return <CodeLine path={name} hunk={row.hunk} index={row.index} />
      case 'remark':
        return (
          <RemarkBox
            remark={row.remark}
            editing={
              !row.remark.author &&
              editing !== undefined &&
              getAnchorKey(editing) === getAnchorKey(row.remark)
            }
            onEdit={() => act(row)}
            onChange={(text) => onRemark?.(row.remark, text)}
            onDone={() => {
              setEditing(undefined)
              setCursorKey(getAnchorKey(row.remark))
              scroller.current!.focus()
            }}
          />
        )
      case 'pending':
        return <div style={{ height: heightOf(row) }} aria-busy />
      default:
        return <p className={styles.hunk}>{row.text}</p>
    }
  }

  const topRow = rows[inView[0]?.index ?? 0]
  const cursorInView = inView.some(({ index }) => index === cursor)
  return (
    <div className={styles.diff}>
      <FileTree
        files={diff.files}
        current={(cursorInView ? rows[cursor] : topRow)?.file.path}
        onPick={(picked) => {
          moveTo(indexes.get(`file:${picked}`)!, 'start')
          scroller.current!.focus()
        }}
      />
      <div
        ref={scroller}
        className={styles.rows}
        role="grid"
        tabIndex={0}
        aria-label="Diff"
        aria-describedby={`${id}keys`}
        aria-rowcount={rows.length}
        aria-activedescendant={cursorInView ? `${id}${cursor}` : undefined}
        data-commentable={onRemark !== undefined}
        onKeyDown={press}
        onClick={click}
        onScroll={holdRow}
      >
        <div role="rowgroup" style={{ height: list.getTotalSize() }}>
          {items.map(({ key, index, start }) => (
            <div
              key={key}
              ref={list.measureElement}
              style={{ top: start }}
              role="row"
              aria-rowindex={index + 1}
              data-index={index}
              data-cursor={index === cursor}
            >
              <div id={`${id}${index}`} role="gridcell">
                {content(rows[index]!)}
              </div>
            </div>
          ))}
        </div>
      </div>
      <p id={`${id}keys`} className={styles.keys}>
        J, K: lines · N, P: files · W: whole file
        {onRemark && ' · Enter, or a click on its number: comment on a line'}
      </p>
    </div>
  )
}
