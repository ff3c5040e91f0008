import { useId, type KeyboardEvent, type ReactNode } from 'react'
import styles from './tabs.module.css'

interface TabsProps<Name extends string> {
  label: string
  tabs: { name: Name; badge?: ReactNode }[]
  shown: Name
  onShow(name: Name): void
  /** At the right of the tabs. */
  aside?: ReactNode
  children: ReactNode
}

export function Tabs<Name extends string>({ label, tabs, shown, onShow, aside, children }: TabsProps<Name>) {
  const id = useId()
  const step = (event: KeyboardEvent<HTMLElement>, from: number) => {
    if (event.key !== 'ArrowLeft' && event.key !== 'ArrowRight') return
    const to = (from + (event.key === 'ArrowLeft' ? tabs.length - 1 : 1)) % tabs.length
    onShow(tabs[to]!.name)
    event.currentTarget.parentElement!.querySelectorAll('button')[to]!.focus()
  }
  return (
    <>
      <div className={styles.bar}>
        <div role="tablist" aria-label={label}>
          {tabs.map(({ name, badge }, index) => (
            <button
              key={name}
              type="button"
              role="tab"
              aria-selected={name === shown}
              aria-controls={id}
              tabIndex={name === shown ? 0 : -1}
              onClick={() => onShow(name)}
              onKeyDown={(event) => step(event, index)}
            >
              {name}
              {badge}
            </button>
          ))}
        </div>
        {aside}
      </div>
      <div id={id} className={styles.panel} role="tabpanel" aria-label={shown} tabIndex={0}>
        {children}
      </div>
    </>
  )
}
