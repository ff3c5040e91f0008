import {
  AlarmClock,
  AlarmClockOff,
  Bell,
  CircleAlert,
  CircleCheck,
  CircleHelp,
  Ellipsis,
  FileCheck,
  ListTodo,
  Mail,
  MailOpen,
  MessageSquare,
  Timer,
  X,
} from 'lucide-react'
import { memo, useState, type KeyboardEvent } from 'react'
import { TRUNCATED_DIALOG, type Dialog } from '../../core/api/agent-status.ts'
import type { AttentionItem } from '../../core/api/attention.ts'
import { openComposer } from '../composer/draft.ts'
import { call } from '../host/connection.ts'
import { useRow, useRows } from '../host/view.ts'
import { isLiveAgent, StateIcon, type Standing } from '../panes/pane-state.tsx'
import { resumeWithoutVariables } from '../runs/held-run.ts'
import { useNavigation } from '../shell/navigation.ts'
import { focusTerminal } from '../terminal/terminal-view.tsx'
import { ActionButton } from '../ui/action-button.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { Menu, openContextMenu, type MenuItems } from '../ui/menu.tsx'
import { RelativeTime } from '../ui/relative-time.tsx'
import { attempt } from '../ui/toasts.tsx'
import { WithCode } from '../ui/with-code.tsx'
import styles from './needs-you.module.css'
import { goTo, isAwake } from './queue.ts'

const KINDS: Record<AttentionItem['kind'], Standing> = {
  blocked: { word: 'Blocked', tone: 'amber', icon: CircleHelp },
  failed: { word: 'Failed', tone: 'red', icon: CircleAlert },
  claim: { word: 'Claim', tone: 'accent', icon: FileCheck },
  commitment: { word: 'Commitment', tone: 'red', icon: Timer },
  task: { word: 'Task', tone: 'amber', icon: ListTodo },
  finished: { word: 'Finished', tone: 'green', icon: CircleCheck },
  notice: { word: 'Notice', tone: 'neutral', icon: Bell },
}

const SNOOZES = [
  ['15 minutes', 15],
  ['1 hour', 60],
  ['1 day', 24 * 60],
] as const

function menuOf(item: AttentionItem, canReply: boolean): MenuItems {
  const { id, prompt } = item
  const snooze = (minutes: number) => () => call('attention.snooze', { id, ms: minutes * 60_000 })
  if (!isAwake(item)) return [{ label: 'End the snooze', icon: AlarmClockOff, run: snooze(0) }]
  return [
    canReply && { label: 'Reply…', icon: MessageSquare, run: () => openComposer([item.pane!]) },
    prompt !== undefined && {
      label: 'Cancel the prompt',
      icon: X,
      run: () => call('prompt.cancel', { id: prompt }),
    },
    item.unread
      ? { label: 'Mark read', icon: MailOpen, run: () => call('attention.see', { id }) }
      : { label: 'Mark unread', icon: Mail, run: () => call('attention.mark_unread', { id }) },
    'separator',
    ...SNOOZES.map(([span, minutes]) => ({
      label: `Snooze for ${span}`,
      icon: AlarmClock,
      run: snooze(minutes),
    })),
  ]
}

/** What is approved here is shown whole, above the options. A truncated dialog has only a link to its pane. */
function Answers({ pane, dialog, openPane }: { pane: string; dialog: Dialog; openPane(): void }) {
  const [answering, setAnswering] = useState(false)
  const detail = dialog.detail
    .split('\n')
    .filter((line) => line.trim() && line.trim() !== dialog.question)
    .join('\n')
  const answer = async (option: number) => {
    // These buttons are about to go, and the keyboard would be left nowhere.
    focusTerminal(useNavigation.getState().pane)
    setAnswering(true)
    await attempt(call('pane.answer', { pane, dialog: dialog.id, option }))
    setAnswering(false)
  }
  return (
    <div className={styles.answers} role="group" aria-label={dialog.question}>
      {dialog.truncated && (
        <p className={styles.truncated}>
          {TRUNCATED_DIALOG}
          <Button small onClick={openPane}>
            Open the pane
          </Button>
        </p>
      )}
      {detail && (
        <pre tabIndex={0} data-truncated={dialog.truncated}>
          {detail}
        </pre>
      )}
      {dialog.options.map((option, index) => (
        // The second click of a double click would land on the next dialog, unread.
        <button
          key={index}
          type="button"
          disabled={answering}
          onClick={(event) => event.detail < 2 && answer(index)}
        >
          {option}
        </button>
      ))}
    </div>
  )
}

/** With the keyboard on a dialog's row, a digit picks that option, as it does in the pane. */
function answerByNumber(event: KeyboardEvent<HTMLElement>): void {
  const { key, repeat, currentTarget } = event
  if (repeat || !/^[1-9]$/.test(key) || !currentTarget.contains(event.target as Node)) return
  // Answering moves the keyboard to a pane, which must not get the digit.
  event.preventDefault()
  currentTarget.querySelectorAll<HTMLElement>(`.${styles.answers} > button`)[Number(key) - 1]?.click()
}

export const NeedRow = memo(function NeedRow({ item }: { item: AttentionItem }) {
  const kind = KINDS[item.kind]
  const pane = useRow('panes', item.pane)
  const reply = useRow('conversations', item.kind === 'finished' ? item.pane : undefined)?.last_reply
  const workspaces = useRows('workspaces')
  const workspace = workspaces.length > 1 ? workspaces.find(({ id }) => id === item.workspace) : undefined
  const menu = menuOf(item, pane !== undefined && isLiveAgent(pane))
  const lastReply = item.last_reply ?? reply
  const heldRun = item.held_run
  const resetsAt = item.failure?.resets_at
  return (
    <li className={styles.need} data-unread={item.unread && isAwake(item)} onKeyDownCapture={answerByNumber}>
      <button
        type="button"
        data-row
        onClick={() => attempt(goTo(item))}
        onContextMenu={(event) => openContextMenu(event, menu)}
      >
        <StateIcon standing={kind} />
        <span className={styles.heading}>
          <span className="truncate">
            {item.title} {workspace && <small>{workspace.name}</small>}
          </span>
          {item.unread && <span className="visually-hidden">Unread</span>}
          <small data-tone={kind.tone}>{kind.word}</small>
          <small>
            <RelativeTime at={item.since} bare />
          </small>
        </span>
        {!(item.kind === 'finished' && lastReply) && (
          <span className={styles.text} data-whole={heldRun !== undefined || item.prompt !== undefined}>
            {item.dialog ? item.detail : <WithCode text={item.detail} />}
          </span>
        )}
        {lastReply && !item.dialog && <span className={styles.text}>{lastReply.slice(0, 600)}</span>}
        {resetsAt && (
          <small>
            The limit resets <RelativeTime at={resetsAt} />.
          </small>
        )}
        {item.snoozed_until && (
          <small>
            Back <RelativeTime at={item.snoozed_until} />.
          </small>
        )}
      </button>
      <Menu items={menu}>
        <IconButton className={styles.more} icon={Ellipsis} label={`Actions for ${item.title}`} />
      </Menu>
      {heldRun && isAwake(item) && (
        <div className={styles.action}>
          <ActionButton run={() => resumeWithoutVariables(heldRun)}>Resume without them…</ActionButton>
        </div>
      )}
      {item.pane && item.dialog && isAwake(item) && (
        <Answers
          key={item.dialog.id}
          pane={item.pane}
          dialog={item.dialog}
          openPane={() => attempt(goTo(item))}
        />
      )}
    </li>
  )
})
