import * as Radix from '@radix-ui/react-dropdown-menu'
import type { LucideIcon } from 'lucide-react'
import { useRef, type MouseEvent, type ReactElement } from 'react'
import { create } from 'zustand'
import styles from './menu.module.css'
import { attempt } from './toasts.tsx'

export interface MenuItem {
  label: string
  icon?: LucideIcon
  hint?: string
  danger?: boolean
  disabled?: boolean
  run(): unknown
}

/** `false` is left out, so that a list can hold `condition && item`. */
export type MenuItems = (MenuItem | 'separator' | false)[]

function Items({
  items,
  align,
  opener,
}: {
  items: MenuItems
  align: 'start' | 'end'
  opener?: Element | null
}) {
  const chosen = useRef<MenuItem>(undefined)
  // An item runs once the menu has let go of the keyboard, so that it can put the keyboard elsewhere.
  const closed = (event: Event) => {
    const item = chosen.current
    chosen.current = undefined
    // This comes a moment after the menu has gone, and a quick key may have moved the keyboard since.
    const moved = document.activeElement !== document.body
    if (moved || opener) event.preventDefault()
    if (!moved && opener instanceof HTMLElement) opener.focus()
    if (item) queueMicrotask(() => attempt(item.run))
  }
  return (
    <Radix.Portal>
      <Radix.Content
        className={styles.menu}
        align={align}
        sideOffset={4}
        collisionPadding={8}
        loop
        onCloseAutoFocus={closed}
      >
        {items.map((item, index) =>
          item === 'separator' ? (
            <Radix.Separator key={index} className={styles.separator} />
          ) : (
            item && (
              <Radix.Item
                key={index}
                className={styles.item}
                data-danger={item.danger}
                disabled={item.disabled}
                textValue={item.label}
                onSelect={() => (chosen.current = item)}
              >
                {item.icon && <item.icon aria-hidden />}
                <span className="truncate">{item.label}</span>
                {item.hint && <small aria-hidden>{item.hint}</small>}
              </Radix.Item>
            )
          ),
        )}
      </Radix.Content>
    </Radix.Portal>
  )
}

/** A menu under its one child, which is a button. */
export function Menu({
  items,
  align = 'end',
  children,
}: {
  items: MenuItems
  align?: 'start' | 'end'
  children: ReactElement
}) {
  return (
    <Radix.Root>
      <Radix.Trigger asChild>{children}</Radix.Trigger>
      <Items items={items} align={align} />
    </Radix.Root>
  )
}

type ContextMenu = { left: number; top: number; items: MenuItems; opener: Element | null }
const useContextMenu = create<{ menu?: ContextMenu }>(() => ({}))

export function openContextMenu(event: MouseEvent, items: MenuItems): void {
  event.preventDefault()
  event.stopPropagation()
  useContextMenu.setState({
    menu: { left: event.clientX, top: event.clientY, items, opener: document.activeElement },
  })
}

export function ContextMenuOutlet() {
  const { menu } = useContextMenu()
  if (!menu) return null
  return (
    <Radix.Root open onOpenChange={() => useContextMenu.setState({ menu: undefined })}>
      <Radix.Trigger aria-label="Actions" style={{ position: 'fixed', left: menu.left, top: menu.top }} />
      <Items items={menu.items} align="start" opener={menu.opener} />
    </Radix.Root>
  )
}
