import styles from './meter.module.css'
import type { Tone } from './theme.ts'

interface MeterProps {
  label: string
  value: number
  max: number
  /** The value in words, for a screen reader. */
  text: string
  /** How much of the value, at its end, is drawn in the accent colour. */
  part?: number
  mark?: number
  tone?: Tone
}

export function Meter({ label, value, max, text, part = 0, mark, tone = 'neutral' }: MeterProps) {
  const share = (amount: number) => `${max > 0 ? Math.min(100, (100 * amount) / max) : 0}%`
  return (
    <span
      className={styles.meter}
      data-tone={tone}
      role="meter"
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={max}
      aria-valuenow={Math.min(value, max)}
      aria-valuetext={text}
    >
      <span className={styles.part} style={{ width: share(value) }} />
      <span className={styles.fill} style={{ width: share(Math.max(0, value - part)) }} />
      {mark !== undefined && <span className={styles.mark} style={{ left: share(mark) }} />}
    </span>
  )
}
