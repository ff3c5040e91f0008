import { useEffect, useRef, useState, type ReactNode } from 'react'
import { messageOf } from '../../core/api/refusal.ts'
import { Button } from './button.tsx'
import { closeDialog, Dialog, DialogActions, Field, openDialog } from './dialog.tsx'
import styles from './dialog.module.css'
import { discardFormDraft, restoreControls, saveControl } from './form-drafts.ts'
import { Notice } from './notice.tsx'
import { toast } from './toasts.tsx'

interface FormDialogProps {
  title: string
  /** Identifies what is being edited, for its draft. The default is `title`. */
  draftKey?: string
  action: string
  size?: 'small' | 'medium'
  danger?: boolean
  disabled?: boolean
  /** `text` reads a named control, trimmed. It gives nothing for an empty one. */
  submit(text: (name: string) => string | undefined): Promise<unknown>
  children: ReactNode
}

/**
 * A dialog that closes when the host has agreed. A refusal shows in it, and what was typed stays. Esc keeps the values
 * of its named controls for the next time that it opens, and Cancel discards them.
 */
export function FormDialog(props: FormDialogProps) {
  const { title, draftKey = title, action, size, danger, disabled, submit, children } = props
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({})
  const form = useRef<HTMLFormElement | null>(null)
  // On the window, since the focus may be on the dialog's frame, outside the form.
  useEffect(() => {
    const submitOnControlEnter = (event: KeyboardEvent) => {
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || event.isComposing) return
      const dialog = (event.target as Element).closest('[role=dialog]')
      if (dialog && !dialog.contains(form.current)) return
      event.preventDefault()
      form.current?.requestSubmit()
    }
    addEventListener('keydown', submitOnControlEnter)
    return () => removeEventListener('keydown', submitOnControlEnter)
  }, [])
  const send = async (data: FormData) => {
    if (state.busy || disabled) return
    setState({ busy: true })
    // By the time that the host answers, this dialog may have been closed and another opened.
    try {
      await submit((name) => String(data.get(name) ?? '').trim() || undefined)
      discardFormDraft(draftKey)
      if (form.current) closeDialog()
    } catch (error) {
      if (form.current) setState({ problem: messageOf(error) })
      else toast(messageOf(error), 'red')
    }
  }
  const cancel = () => {
    discardFormDraft(draftKey)
    closeDialog()
  }
  return (
    <Dialog title={title} size={size}>
      <form
        ref={(element) => {
          form.current = element
          if (element) restoreControls(draftKey, element)
        }}
        onChange={(event) => saveControl(draftKey, event.target)}
        onSubmit={(event) => {
          event.preventDefault()
          void send(new FormData(event.currentTarget))
        }}
      >
        {children}
        <div className={styles.footer}>
          {state.problem && (
            <Notice tone="red" role="alert">
              {state.problem}
            </Notice>
          )}
          <DialogActions>
            <Button onClick={cancel}>Cancel</Button>
            <Button
              type="submit"
              variant={danger ? 'danger' : 'primary'}
              disabled={disabled}
              aria-disabled={state.busy}
            >
              {action}
            </Button>
          </DialogActions>
        </div>
      </form>
    </Dialog>
  )
}

interface TextDialogOptions extends Pick<FormDialogProps, 'title' | 'draftKey' | 'action'> {
  label: string
  initial?: string
  submit(text: string): Promise<unknown>
}

/** Opens a form with one line of text. */
export function openTextDialog({ label, initial, submit, ...form }: TextDialogOptions): void {
  openDialog(
    <FormDialog {...form} size="small" submit={(getText) => submit(getText('text') ?? '')}>
      <Field label={label}>
        <input name="text" required autoComplete="off" defaultValue={initial} />
      </Field>
    </FormDialog>,
  )
}
