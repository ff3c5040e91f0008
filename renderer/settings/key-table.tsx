import { RotateCcw } from 'lucide-react'
import { useState, type KeyboardEvent } from 'react'
import { Refusal } from '../../core/api/refusal.ts'
import { commandFor, isMac, keyLabel, keyOf } from '../commands/keys.ts'
import { useCommands, type Command } from '../commands/registry.ts'
import { call } from '../host/connection.ts'
import { currentSettings, useSettings } from '../host/settings.ts'
import { IconButton } from '../ui/button.tsx'
import { attempt } from '../ui/toasts.tsx'
import styles from './settings.module.css'

const MODIFIERS = ['Control', 'Shift', 'Alt', 'Meta'] as const
/** Copy and paste, and those that are control characters even with Shift: undo in an agent is Ctrl+_. */
const TERMINALS_OWN = isMac ? ['KeyC', 'KeyV'] : ['KeyC', 'KeyV', 'Minus', 'Digit2', 'Digit6']

function bind(command: Command, key: string | undefined) {
  const others = Object.entries(currentSettings().keys).filter(([id]) => id !== command.id)
  return call('settings.set', {
    keys: Object.fromEntries(key === undefined ? others : [...others, [command.id, key]]),
  })
}

function keyFrom(event: KeyboardEvent, command: Command): string {
  const name = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code
  const key = [...MODIFIERS.filter((modifier) => event.getModifierState(modifier)), name].join('+')
  if (!(event.metaKey || (event.ctrlKey && event.shiftKey)) || TERMINALS_OWN.includes(event.code)) {
    throw new Refusal(
      `Panes need ${keyLabel(key)}. Choose another key with ${isMac ? '⌘' : 'Ctrl+Shift or Super'}.`,
    )
  }
  const holder = commandFor(event.nativeEvent)
  if (holder && holder !== command) throw new Refusal(`${keyLabel(key)} is the key of “${holder.title}”.`)
  return key
}

function KeyRow({ command }: { command: Command }) {
  const { keys } = useSettings()
  const [listening, setListening] = useState(false)
  const hear = (event: KeyboardEvent) => {
    if (!listening || event.key === 'Tab' || MODIFIERS.some((modifier) => modifier === event.key)) return
    event.preventDefault()
    setListening(false)
    if (event.key === 'Escape') return
    const removes = event.key === 'Backspace' && !event.ctrlKey && !event.metaKey
    void attempt(() => bind(command, removes ? '' : keyFrom(event, command)))
  }
  const key = keyLabel(keyOf(command, keys))
  return (
    <li className={styles.key}>
      <span className="truncate" title={command.id}>
        {command.title}
      </span>
      {Object.hasOwn(keys, command.id) && (
        <IconButton
          icon={RotateCcw}
          label={`Reset the key of ${command.title}`}
          onClick={() => attempt(bind(command, undefined))}
        />
      )}
      <button
        type="button"
        data-takes-keys={listening}
        aria-label={`${command.title}: ${key || 'no key'}`}
        onClick={() => setListening(true)}
        onBlur={() => setListening(false)}
        onKeyDown={hear}
      >
        {listening ? 'Press a key…' : key || <span className="faint">None</span>}
      </button>
    </li>
  )
}

export function KeyTable() {
  const commands = useCommands()
  return (
    <ul>
      {commands.map((command) => (
        <KeyRow key={command.id} command={command} />
      ))}
    </ul>
  )
}
