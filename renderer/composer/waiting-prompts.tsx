import { Pencil, X } from 'lucide-react'
import type { QueuedPrompt } from '../../core/api/agent-status.ts'
import { call } from '../host/connection.ts'
import { useRow, useRows } from '../host/view.ts'
import { Badge } from '../ui/badge.tsx'
import { IconButton } from '../ui/button.tsx'
import { Panel } from '../ui/panel.tsx'
import { attempt } from '../ui/toasts.tsx'
import styles from './composer.module.css'
import { openComposer, useDraft } from './draft.ts'

const STATES = {
  waiting: { word: 'Waiting', tone: 'amber' },
  sending: { word: 'Sending', tone: 'accent' },
  failed: { word: 'Not sent', tone: 'red' },
} as const

function WaitingPrompt({ prompt }: { prompt: QueuedPrompt }) {
  const name = useRow('panes', prompt.pane)?.name ?? prompt.pane
  const { word, tone } = STATES[prompt.state]
  const cancel = () => call('prompt.cancel', { id: prompt.id })
  const edit = async () => {
    await cancel()
    useDraft.setState(({ text }) => ({ text: text ? `${text}\n\n${prompt.text}` : prompt.text }))
    openComposer([prompt.pane])
  }
  return (
    <li>
      <div>
        <b className="truncate">{name}</b>
        <Badge tone={tone}>{word}</Badge>
        {prompt.state !== 'sending' && (
          <>
            <IconButton icon={Pencil} label={`Edit the prompt for ${name}`} onClick={() => attempt(edit)} />
            <IconButton icon={X} label={`Cancel the prompt for ${name}`} onClick={() => attempt(cancel)} />
          </>
        )}
      </div>
      <p className="truncate">{prompt.text.slice(0, 300)}</p>
      <small>{prompt.why}</small>
    </li>
  )
}

export function WaitingPrompts() {
  const prompts = useRows('prompts')
  if (prompts.length === 0) return null
  return (
    <Panel title="Prompts on their way" className={styles.waiting} badge={<Badge>{prompts.length}</Badge>}>
      <ul>
        {prompts.map((prompt) => (
          <WaitingPrompt key={prompt.id} prompt={prompt} />
        ))}
      </ul>
    </Panel>
  )
}
