import { byUrgency, type AttentionItem } from '../../core/api/attention.ts'
import { call } from '../host/connection.ts'
import { rowOf, rowsOf } from '../host/view.ts'
import { showTask } from '../runs/task-page.tsx'
import { revealClaim, revealPane } from '../shell/navigation.ts'
import { showSide } from '../shell/sides.ts'
import { replayMoment } from '../timeline/replay.ts'
import { toast } from '../ui/toasts.tsx'

export const isAwake = (item: AttentionItem) => item.snoozed_until === undefined
export const queueOf = (items: AttentionItem[]) => items.filter(isAwake).sort(byUrgency)

let visited: string | undefined

export async function goTo(item: AttentionItem): Promise<void> {
  visited = item.id
  const task = rowOf('tasks', item.task)
  if (item.claim) revealClaim(item.claim)
  else if (item.pane && rowOf('panes', item.pane)) revealPane(item.pane)
  // The pane is closed, or is not among the latest exited ones that the window keeps.
  else if (task) showTask(task)
  else if (item.pane) replayMoment(item.since, { pane: item.pane })
  else showSide('right')
  await call('attention.see', { id: item.id })
}

/** The most urgent that is unread, and with none unread each in turn. */
export async function goToNext(): Promise<void> {
  const queue = queueOf(rowsOf('attention'))
  const after = queue[(queue.findIndex(({ id }) => id === visited) + 1) % queue.length]
  const next = queue.find(({ id, unread }) => unread && id !== visited) ?? after
  if (next) await goTo(next)
  else toast('Nothing needs you.')
}
