import type { ReactNode } from 'react'
import { FollowsReplay, replayAt, useReplaying } from '../host/view.ts'
import { closePage, useNavigation } from '../shell/navigation.ts'
import { ReplayBanner } from './replay-banner.tsx'
import styles from './replay.module.css'
import { showScreens } from './replay.ts'

function MomentPage({ children }: { children: ReactNode }) {
  const replaying = useReplaying()
  return (
    <div className={styles.replay}>
      {replaying && <ReplayBanner />}
      <div className={styles.content}>
        <FollowsReplay value>{children}</FollowsReplay>
      </div>
    </div>
  )
}

const close = () => (replayAt() === undefined ? closePage() : showScreens())

/** Shows a wide page. If it is opened during a replay, it shows the replay's moment and closes back into it. */
export function showMomentPage(title: string, content: ReactNode): void {
  useNavigation.setState({
    page: { title, content: <MomentPage>{content}</MomentPage>, width: 'wide', followsReplay: true, close },
  })
}
