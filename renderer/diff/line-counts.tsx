import styles from './preview.module.css'

export function LineCounts({ added, removed, binary }: { added: number; removed: number; binary?: boolean }) {
  return (
    <span className={styles.counts}>
      {binary && <span className="faint">binary</span>}
      {added > 0 && <span data-tone="green">+{added.toLocaleString('en')}</span>}
      {removed > 0 && <span data-tone="red">−{removed.toLocaleString('en')}</span>}
    </span>
  )
}
