import type { ComponentProps } from 'react'
import { useSettings } from '../host/settings.ts'
import { IconButton } from '../ui/button.tsx'
import type { MenuItem } from '../ui/menu.tsx'
import { keyLabel, keyOf } from './keys.ts'
import { findCommand, runCommand } from './registry.ts'

/** The key of a command as the developer reads it, or nothing. */
export function useKeyLabel(id: string): string {
  const { keys } = useSettings()
  const command = findCommand(id)
  return command ? keyLabel(keyOf(command, keys)) : ''
}

/** A command as an icon, with its title and key as the tooltip. */
export function CommandButton({ command: id, ...rest }: { command: string } & ComponentProps<'button'>) {
  const key = useKeyLabel(id)
  const command = findCommand(id)
  if (!command?.icon) return null
  const title = key ? `${command.title} (${key})` : command.title
  return (
    <IconButton
      icon={command.icon}
      label={command.title}
      title={title}
      onClick={() => runCommand(id)}
      {...rest}
    />
  )
}

/** A command as a line of a menu. */
export function commandItem(id: string): MenuItem | false {
  const command = findCommand(id)
  return (
    !!command && {
      label: command.title,
      icon: command.icon,
      hint: keyLabel(keyOf(command)),
      run: command.run,
    }
  )
}
