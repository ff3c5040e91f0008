import type { LucideIcon } from 'lucide-react'
import { create } from 'zustand'
import { attempt } from '../ui/toasts.tsx'

/** Something the developer can do. The palette lists it, and settings can give it a key. */
export interface Command {
  id: string
  title: string
  group: string
  icon?: LucideIcon
  /** Such as `Mod+K`. `Mod` is ⇧⌘ on macOS and Ctrl+Shift elsewhere, which no terminal program expects. */
  key?: string
  /** Shown in the palette where there is no key. */
  hint?: string
  /** Whether it applies now. If not, it is not offered and its key goes to the pane. */
  when?(): boolean
  run(): unknown
}

export const useCommands = create<Command[]>(() => [])

/** Gives the function that takes them away again. */
export function registerCommands(added: Command[]): () => void {
  useCommands.setState((commands) => [...commands, ...added], true)
  return () => useCommands.setState((commands) => commands.filter((one) => !added.includes(one)), true)
}

/** Each gives the places that the palette can go to now. They have no keys. */
export const placeSources: (() => Command[])[] = []

export const findCommand = (id: string) => useCommands.getState().find((command) => command.id === id)

export const applies = (command: Command) => command.when?.() ?? true

export function runCommand(id: string): void {
  const command = findCommand(id)
  if (command && applies(command)) void attempt(command.run)
}
