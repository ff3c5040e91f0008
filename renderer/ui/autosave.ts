import { useEffect, useEffectEvent, useRef, type ChangeEvent } from 'react'
import { create } from 'zustand'
import { messageOf } from '../../core/api/refusal.ts'
import { toast } from './toasts.tsx'

interface Draft {
  text: string
  isSaving?: boolean
  /** Why `text` was refused, and the stored value at that time. */
  refusal?: { message: string; storedText: string }
}

/** By draft key. A refused text outlives its field, so that closing the page does not lose it. */
const useDrafts = create<Partial<Record<string, Draft>>>(() => ({}))

export const getUnsavedText = (draftKey: string) => useDrafts.getState()[draftKey]?.text

/** A text field that is saved when it loses the focus or unmounts. A refused text stays, with `problem` as the reason. */
export function useAutosave(
  draftKey: string,
  storedText: string,
  saveText: (text: string) => Promise<unknown>,
) {
  const getDraft = () => useDrafts.getState()[draftKey]
  const setDraft = (next: Draft | undefined) => useDrafts.setState({ [draftKey]: next })
  const kept = useDrafts((drafts) => drafts[draftKey])
  // A value that was stored from elsewhere since the refusal replaces the refused text.
  const isObsolete = (one: Draft | undefined) =>
    one?.refusal !== undefined && one.refusal.storedText !== storedText
  const draft = isObsolete(kept) ? undefined : kept
  const isMounted = useRef(false)

  async function save(): Promise<void> {
    const pending = getDraft()
    if (!pending || pending.isSaving) return
    if (isObsolete(pending)) return setDraft(undefined)
    const saving = { ...pending, isSaving: true }
    setDraft(saving)
    try {
      await saveText(pending.text)
      if (getDraft() === saving) setDraft(undefined)
    } catch (error) {
      const message = messageOf(error)
      if (getDraft() === saving) setDraft({ text: pending.text, refusal: { message, storedText } })
      if (!isMounted.current) toast(message, 'red')
    }
  }

  // An element that is removed, as when Esc closes its page, gets no blur event.
  const saveOnUnmount = useEffectEvent(() => !getDraft()?.refusal && save())
  useEffect(() => {
    isMounted.current = true
    return () => {
      isMounted.current = false
      void saveOnUnmount()
    }
  }, [])

  return {
    save,
    problem: draft?.refusal?.message,
    fieldProps: {
      value: draft?.text ?? storedText,
      'aria-invalid': draft?.refusal !== undefined,
      onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
        setDraft({ text: event.target.value }),
      onBlur: save,
    },
  }
}
