import { CornerDownLeft } from 'lucide-react'
import type { KeyboardEvent } from 'react'
import { create } from 'zustand'
import type { TaskRow } from '../../core/api/runs.ts'
import { useAnswer } from '../host/answer.ts'
import { call } from '../host/connection.ts'
import { useReplaying, useRow } from '../host/view.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { IconButton } from '../ui/button.tsx'
import { attempt } from '../ui/toasts.tsx'
import { useIsRunHeld } from './held-run.ts'
import styles from './runs.module.css'

/** By task, so that a reply begun on a card is still there on its page. */
const useDrafts = create<Partial<Record<string, string>>>(() => ({}))

async function send({ id }: TaskRow): Promise<void> {
  const text = useDrafts.getState()[id] ?? ''
  if (!text.trim()) return
  useDrafts.setState({ [id]: '' })
  await call('task.reply', { task: id, text }).catch((error) => {
    useDrafts.setState((drafts) => ({ [id]: text + (drafts[id] ?? '') }))
    throw error
  })
}

interface ConversationProps {
  task: TaskRow
  brief?: boolean
  /** A text that is shown beside it already, and not worth repeating. */
  known?: string
}

/** The last reply of a task's agent, and a box to answer it. */
export function Conversation({ task, brief = false, known }: ConversationProps) {
  const conversation = useRow('conversations', task.pane)
  const reply = conversation?.last_reply
  const paneState = useRow('panes', task.pane)?.state
  const isHeld = useIsRunHeld(task.run)
  // A closed pane has no row, and neither has its conversation.
  const hasExited = Boolean(task.agent && task.pane) && (paneState ?? 'exited') === 'exited'
  const { value: hasConversation } = useAnswer(
    'task.has_conversation',
    hasExited ? { task: task.id } : undefined,
    `${task.pane}/${conversation?.resumable}/${conversation?.resumed_in}`,
  )
  const hasEnded = hasConversation === false
  const canReply = !hasEnded && !isHeld
  const draft = useDrafts((drafts) => drafts[task.id] ?? '')
  if (useReplaying() || !task.agent || !task.pane || task.state === 'cancelled') return null
  const press = (event: KeyboardEvent<HTMLElement>) => {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return
    event.preventDefault()
    void attempt(send(task))
  }
  return (
    <div className={styles.conversation} data-brief={brief}>
      {reply && reply !== known && (
        <blockquote aria-label={`Last reply of ${task.name}`} tabIndex={0}>
          {reply}
        </blockquote>
      )}
      <div>
        <textarea
          rows={1}
          aria-label={`Reply to ${task.name}`}
          placeholder={
            hasEnded ? `${task.agent} has ended, with no conversation to resume` : `Reply to ${task.agent}…`
          }
          disabled={!canReply}
          value={draft}
          onChange={(event) => useDrafts.setState({ [task.id]: event.target.value })}
          onKeyDown={press}
        />
        <IconButton
          icon={CornerDownLeft}
          label="Send the reply"
          disabled={!canReply || !draft.trim()}
          onClick={() => attempt(send(task))}
        />
      </div>
      {task.asked && task.can_claim && paneState !== 'working' && (
        <ActionButton run={() => call('task.claim', { task: task.id })}>Claim as it is</ActionButton>
      )}
    </div>
  )
}
