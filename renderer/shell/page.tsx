import { X } from 'lucide-react'
import { useEffect, useRef, type ReactNode } from 'react'
import { IconButton } from '../ui/button.tsx'
import { FaultBoundary } from './fault-boundary.tsx'
import { closePage } from './navigation.ts'
import styles from './shell.module.css'

interface PageProps {
  title: string
  content: ReactNode
  beyond: number
  close?(): void
}

/** Something shown over the panes, until Escape or a pane is asked for. It reaches `beyond` pixels to their right. */
export function Page({ title, content, beyond, close = closePage }: PageProps) {
  const page = useRef<HTMLElement>(null)
  useEffect(() => {
    const element = page.current!
    if (!element.contains(document.activeElement)) element.focus()
    const escape = (event: KeyboardEvent) => {
      const here = event.target === document.body || element.contains(event.target as Node)
      if (event.key === 'Escape' && here && !event.defaultPrevented) close()
    }
    addEventListener('keydown', escape)
    return () => removeEventListener('keydown', escape)
  }, [close])
  return (
    <section
      ref={page}
      className={styles.page}
      style={{ right: -beyond }}
      aria-label={title}
      tabIndex={-1}
      data-region
    >
      <header>
        <h2 className="truncate">{title}</h2>
        <IconButton icon={X} label="Back to the panes" title="Back to the panes (Esc)" onClick={close} />
      </header>
      <div>
        <FaultBoundary>{content}</FaultBoundary>
      </div>
    </section>
  )
}
