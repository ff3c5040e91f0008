import type { ComponentProps } from 'react'
import styles from './badge.module.css'
import type { Tone } from './theme.ts'

/** A word in a colour. The colour never stands alone. */
export function Badge({ tone = 'neutral', ...rest }: ComponentProps<'span'> & { tone?: Tone }) {
  return <span className={styles.badge} data-tone={tone} {...rest} />
}
