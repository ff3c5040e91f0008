import { Command } from 'cmdk'
import type { LucideIcon } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { closeDialog, Dialog } from './dialog.tsx'
import styles from './picker.module.css'
import { attempt } from './toasts.tsx'

interface PickerProps extends ComponentProps<typeof Command> {
  title: string
  input: ComponentProps<typeof Command.Input>
  empty: ReactNode
  footer?: ReactNode
}

/** A dialog of one text box over a list that the arrow keys move through. */
export function Picker({ title, input, empty, footer, children, ...rest }: PickerProps) {
  return (
    <Dialog title={title} bare>
      <Command className={styles.picker} label={title} loop {...rest}>
        <Command.Input autoFocus {...input} />
        <Command.List>
          <Command.Empty>{empty}</Command.Empty>
          {children}
        </Command.List>
        {footer && <footer>{footer}</footer>}
      </Command>
    </Dialog>
  )
}

export const PickerGroup = Command.Group

interface PickerItemProps extends ComponentProps<typeof Command.Item> {
  icon?: LucideIcon
  hint?: ReactNode
  /** Runs once the picker has closed and the keyboard is back where it was. */
  run?(): unknown
}

export function PickerItem({ icon: Icon, hint, run, children, ...rest }: PickerItemProps) {
  const choose = () => {
    closeDialog()
    requestAnimationFrame(() => setTimeout(() => run && attempt(run)))
  }
  return (
    <Command.Item onSelect={choose} {...rest}>
      {Icon ? <Icon aria-hidden /> : <span className="lucide" />}
      <span className="truncate">{children}</span>
      {hint && <small>{hint}</small>}
    </Command.Item>
  )
}
