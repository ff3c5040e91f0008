import type { Pane } from '../../api/panes.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import type { Conversations } from './conversations.ts'

const AUTOMATIC_TURN_PREFIX = 'automatic_turn:'

/** Turns are numbered per process, so a restarted pane has another key. */
export const getAutomaticTurnKey = ({ id, pid }: Pane) => `${AUTOMATIC_TURN_PREFIX}${id}:${pid}`

/**
 * Frees the documents of a closed pane: those that nothing reads again are deleted, and its conversation leaves
 * memory. `launch/PANE` and `conversation/PANE` stay on disk, since a closed pane can be restarted or resumed.
 */
export function freePaneDocuments(kernel: Kernel, panes: Panes, conversations: Conversations): void {
  const { documents } = kernel
  const free = (id: string) => {
    const pane = panes.byId(id)
    if (!pane?.closed || pane.state !== 'exited') return
    for (const key of documents.listKeys(`${AUTOMATIC_TURN_PREFIX}${id}:`)) documents.delete(key)
    kernel.background(`Freeing the conversation of ${id}`, async () => {
      await conversations.catchUp(id)
      conversations.evict(id)
    })
  }
  panes.changed.on(({ id }) => free(id))
  // Those of panes that were closed under an earlier host.
  const keys = documents.listKeys(AUTOMATIC_TURN_PREFIX)
  for (const id of new Set(keys.flatMap((key) => key.split(':')[1] ?? []))) free(id)
}
