import type { ReactNode } from 'react'
import { moveAmongRows } from './arrow-keys.ts'
import styles from './panel.module.css'

interface PanelProps {
  title: string
  /** Beside the title, such as a count. */
  badge?: ReactNode
  actions?: ReactNode
  className?: string
  children: ReactNode
}

/** A named region with a heading, and a body that scrolls. */
export function Panel({ title, badge, actions, className = '', children }: PanelProps) {
  return (
    <section
      className={`${styles.panel} ${className}`}
      aria-label={title}
      tabIndex={-1}
      data-region
      onKeyDownCapture={moveAmongRows}
    >
      <header>
        <h2>{title}</h2>
        {badge}
        <div className={styles.actions}>{actions}</div>
      </header>
      <div className={styles.body}>{children}</div>
    </section>
  )
}
