import * as Radix from '@radix-ui/react-dialog'
import { X } from 'lucide-react'
import { Fragment, useEffect, useState, type ReactNode } from 'react'
import { create } from 'zustand'
import { Button, IconButton } from './button.tsx'
import styles from './dialog.module.css'

const useOpenDialog = create<{ dialog: ReactNode; serial: number }>(() => ({ dialog: null, serial: 0 }))

/** Shows an element whose root is a `Dialog`, in place of any other. */
export const openDialog = (dialog: ReactNode) =>
  useOpenDialog.setState(({ serial }) => ({ dialog, serial: serial + 1 }))
export const closeDialog = () => openDialog(null)
export const dialogIsOpen = () => useOpenDialog.getState().dialog !== null

/** How many dialogs are on screen, also those that `openDialog` did not open. */
export const useDialogCount = create<number>(() => 0)

export function DialogOutlet() {
  const { dialog, serial } = useOpenDialog()
  return <Fragment key={serial}>{dialog}</Fragment>
}

interface DialogProps {
  title: string
  /** `full` fills the window, for a diff or a table. */
  size?: 'small' | 'medium' | 'large' | 'full'
  /** No heading and no padding, for a picker. */
  bare?: boolean
  onClose?: () => void
  children: ReactNode
}

export function Dialog({ title, size = 'medium', bare, onClose = closeDialog, children }: DialogProps) {
  const [opener] = useState(document.activeElement)
  useEffect(() => {
    useDialogCount.setState((count) => count + 1, true)
    return () => useDialogCount.setState((count) => count - 1, true)
  }, [])
  // The keyboard goes back to where it was, unless what the dialog did has put it somewhere else.
  const giveBackFocus = (event: Event) => {
    event.preventDefault()
    if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus()
  }
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className={styles.scrim} />
        <Radix.Content
          className={styles.dialog}
          data-size={size}
          aria-describedby={undefined}
          onCloseAutoFocus={giveBackFocus}
        >
          <Radix.Title className={bare ? 'visually-hidden' : styles.title}>{title}</Radix.Title>
          {bare ? children : <div className={styles.body}>{children}</div>}
          {!bare && <IconButton className={styles.close} icon={X} label="Dismiss" onClick={onClose} />}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  )
}

/** The row of buttons that ends a dialog. */
export function DialogActions({ children }: { children: ReactNode }) {
  return <div className={styles.actions}>{children}</div>
}

export function Field({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }) {
  return (
    <div className={styles.field}>
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  )
}

function answered<T>(resolve: (answer: T) => void, answer: T) {
  return () => {
    closeDialog()
    resolve(answer)
  }
}

export function confirm(ask: { title: string; body: ReactNode; action: string; danger?: boolean }) {
  return new Promise<boolean>((resolve) =>
    openDialog(
      <Dialog title={ask.title} size="small" onClose={answered(resolve, false)}>
        <div className="muted">{ask.body}</div>
        <DialogActions>
          <Button onClick={answered(resolve, false)}>Cancel</Button>
          <Button autoFocus variant={ask.danger ? 'danger' : 'primary'} onClick={answered(resolve, true)}>
            {ask.action}
          </Button>
        </DialogActions>
      </Dialog>,
    ),
  )
}
