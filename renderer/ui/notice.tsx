import { Info, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import styles from './notice.module.css'
import type { Tone } from './theme.ts'

interface NoticeProps {
  tone?: Tone
  role?: 'alert' | 'status'
  action?: ReactNode
  children: ReactNode
}

export function Notice({ tone = 'amber', role, action, children }: NoticeProps) {
  return (
    <div className={styles.notice} data-tone={tone} role={role}>
      {tone === 'amber' || tone === 'red' ? <TriangleAlert aria-hidden /> : <Info aria-hidden />}
      <p>{children}</p>
      {action}
    </div>
  )
}
