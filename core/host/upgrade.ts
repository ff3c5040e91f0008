import { count } from '../api/count.ts'
import { Refusal } from '../api/refusal.ts'
import { PANE_HOST_PROTOCOL } from '../panes/protocol.ts'
import { installation } from '../store/installation.ts'
import type { Attention } from './attention/attention.ts'
import type { Kernel } from './kernel.ts'
import type { Panes } from './panes/panes.ts'

export const HOW_TO_RESTART = 'Run `flk restart`, or quit the app and open it again. Panes live on.'

/** Tells the developer once the installed files are no longer those of this host. Gives the function that looks. */
export function noticeUpgrade({ clock }: Kernel, attention: Attention): () => void {
  let since: number | undefined
  const detail = `The version from before is still running. ${HOW_TO_RESTART}`
  attention.source('upgrade', () =>
    since
      ? [{ id: `upgrade:${process.pid}`, kind: 'notice', title: 'Flock was upgraded', detail, since }]
      : [],
  )
  return () => {
    if (since || !installation.wasReplaced()) return
    since = clock.now()
    attention.touch()
  }
}

/** Refuses a successor that could not adopt the pane host, since the panes would then have no host at all. */
export function requireAdoptable(panes: Panes, protocol = PANE_HOST_PROTOCOL): void {
  const { length } = panes.live()
  if (protocol === PANE_HOST_PROTOCOL || length === 0) return
  throw new Refusal(
    `This version of Flock cannot take over the ${count(length, 'running pane')}, so the one that started them goes on. ` +
      'Try again once they have ended, or end them with `flk stop`; each can then be restarted.',
  )
}
