import { useVirtualizer } from '@tanstack/react-virtual'
import { useId, useRef, useState, type KeyboardEvent, type MouseEvent, type ReactNode } from 'react'
import styles from './long-list.module.css'

interface LongListProps<Item> {
  label: string
  items: Item[]
  rowHeight: number
  /** A click, or Enter. */
  onPick(item: Item): void
  children(item: Item): ReactNode
}

/** A list of any length, which draws the rows in view and is one stop for Tab. */
export function LongList<Item extends { id: string }>(props: LongListProps<Item>) {
  const { label, items, rowHeight, onPick, children } = props
  const id = useId()
  const scroller = useRef<HTMLDivElement>(null)
  const [current, setCurrent] = useState<string>()
  const at = Math.max(
    0,
    items.findIndex((item) => item.id === current),
  )
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 10,
  })
  const rows = list.getVirtualItems()
  const press = (event: KeyboardEvent) => {
    if (event.key === 'Enter' && items[at]) onPick(items[at])
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 }[event.key] ?? -1
    if (!items[to]) return
    event.preventDefault()
    setCurrent(items[to].id)
    list.scrollToIndex(to)
  }
  const click = ({ target }: MouseEvent) => {
    const item = items[Number((target as Element).closest('[aria-posinset]')?.ariaPosInSet) - 1]
    if (!item) return
    setCurrent(item.id)
    onPick(item)
  }
  return (
    <div
      ref={scroller}
      className={styles.list}
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={rows.some(({ index }) => index === at) ? `${id}${at}` : undefined}
      onKeyDown={press}
      onClick={click}
    >
      <div style={{ height: list.getTotalSize() }}>
        {rows.map(({ index, start }) => (
          <div
            key={items[index]!.id}
            id={`${id}${index}`}
            style={{ top: start, height: rowHeight }}
            role="option"
            aria-selected={index === at}
            aria-posinset={index + 1}
            aria-setsize={items.length}
          >
            {children(items[index]!)}
          </div>
        ))}
      </div>
    </div>
  )
}
