import { MessageSquare, MessagesSquare, X } from 'lucide-react'
import { useEffect, useRef, useState, type KeyboardEvent } from 'react'
import { CommandButton } from '../commands/command-button.tsx'
import { runCommand } from '../commands/registry.ts'
import { call } from '../host/connection.ts'
import { rowsOf, useRows } from '../host/view.ts'
import { activePane } from '../panes/pane-actions.ts'
import { isLiveAgent, standingOf, StateIcon } from '../panes/pane-state.tsx'
import type { Feature } from '../shell/feature.ts'
import { showSide, useSides } from '../shell/sides.ts'
import { focusTerminal } from '../terminal/terminal-view.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { attempt } from '../ui/toasts.tsx'
import styles from './composer.module.css'
import { openComposer, useDraft } from './draft.ts'
import { WaitingPrompts } from './waiting-prompts.tsx'

function close(): void {
  useDraft.setState({ opened: 0 })
  focusTerminal(activePane()?.id)
}

function Composer() {
  const { opened, text, panes } = useDraft()
  const agents = useRows('panes').filter(isLiveAgent)
  const chosen = agents.filter(({ id }) => panes.includes(id)).map(({ id }) => id)
  const [sending, setSending] = useState(false)
  const box = useRef<HTMLTextAreaElement>(null)
  useEffect(() => {
    if (opened) box.current?.focus()
  }, [opened])
  if (!opened) return null

  const ready = chosen.length > 0 && text.trim() !== '' && !sending
  const send = async () => {
    setSending(true)
    const queued = await attempt(call('prompt.queue', { panes: chosen, text }))
    setSending(false)
    if (queued) useDraft.setState((draft) => ({ text: draft.text.replace(text, '') }))
  }
  const press = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return
    if (event.key === 'Escape') close()
    if (event.key !== 'Enter' || event.shiftKey) return
    event.preventDefault()
    if (ready) void send()
  }
  const choose = (id: string, on: boolean) =>
    useDraft.setState({ panes: on ? [...chosen, id] : chosen.filter((other) => other !== id) })
  return (
    <section className={styles.composer} aria-label="Composer" tabIndex={-1} data-region>
      <div className={styles.targets}>
        <span className="faint">To</span>
        {agents.length === 0 && (
          <Button small variant="ghost" onClick={() => runCommand('agent.new')}>
            No agent is running. Start one…
          </Button>
        )}
        {agents.map((pane) => (
          <label key={pane.id} title={standingOf(pane).word}>
            <input
              type="checkbox"
              className="visually-hidden"
              checked={chosen.includes(pane.id)}
              onChange={(event) => choose(pane.id, event.target.checked)}
              onKeyDown={press}
            />
            <StateIcon standing={standingOf(pane)} />
            <span className="truncate">{pane.name}</span>
          </label>
        ))}
        <IconButton icon={X} label="Close the composer" onClick={close} />
      </div>
      <textarea
        ref={box}
        aria-label="Prompt"
        placeholder="Write a prompt. Each agent gets it as soon as it takes input."
        value={text}
        onChange={(event) => useDraft.setState({ text: event.target.value })}
        onKeyDown={press}
      />
      <footer>
        <small className="truncate">
          {chosen.length === 0
            ? 'Choose the agents that get it.'
            : 'Enter sends. Shift+Enter starts a new line.'}
        </small>
        <Button small variant="primary" disabled={!ready} onClick={send}>
          {chosen.length > 1 ? `Send to ${chosen.length} agents` : 'Send'}
        </Button>
      </footer>
    </section>
  )
}

/** A prompt that waits must stay in sight, also with the left side folded. */
function ComposerButtons() {
  const waiting = useRows('prompts').length
  const folded = useSides((sides) => !sides.left)
  return (
    <>
      {folded && waiting > 0 && (
        <Button small variant="ghost" onClick={() => showSide('left')}>
          {waiting === 1 ? '1 prompt waits' : `${waiting} prompts wait`}
        </Button>
      )}
      <CommandButton command="composer.open" />
    </>
  )
}

const liveAgents = () =>
  rowsOf('panes')
    .filter(isLiveAgent)
    .map(({ id }) => id)
const group = 'Agents'

export const composerFeature: Feature = {
  centre: Composer,
  left: WaitingPrompts,
  toolbar: ComposerButtons,
  commands: [
    {
      id: 'composer.open',
      title: 'Send a prompt…',
      group,
      icon: MessageSquare,
      key: 'Mod+P',
      run: () => openComposer(liveAgents().filter((id) => id === activePane()?.id)),
    },
    {
      id: 'composer.all',
      title: 'Send a prompt to every agent…',
      group,
      icon: MessagesSquare,
      when: () => liveAgents().length > 1,
      run: () => openComposer(liveAgents()),
    },
  ],
}
