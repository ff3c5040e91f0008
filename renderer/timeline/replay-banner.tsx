import { History } from 'lucide-react'
import { useReplayAt } from '../host/view.ts'
import { Button } from '../ui/button.tsx'
import { momentName } from './moments.ts'
import styles from './replay.module.css'
import { returnToLive, useReplay } from './replay.ts'

/** How long after its moment a mark is still named. */
const MARK_NAMED_MS = 3000

export function ReplayBanner() {
  const at = useReplayAt() ?? 0
  const mark = useReplay(({ timeline }) => timeline.marks.findLast((candidate) => candidate.at <= at))
  return (
    <div className={styles.banner} data-tone="amber" data-replay-controls>
      <History aria-hidden />
      <b>
        <time>{momentName(at)}</time>
      </b>
      <span className="truncate">
        {mark && at - mark.at < MARK_NAMED_MS
          ? mark.text
          : 'This is a recording. Nothing reaches a live pane.'}
      </span>
      <Button small onClick={returnToLive}>
        Return to live
      </Button>
    </div>
  )
}
