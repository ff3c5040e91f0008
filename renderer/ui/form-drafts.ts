import { create } from 'zustand'

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement
type FieldValue = string | number | boolean

/** By draft key and field name, the values of forms that were closed before they were submitted or cancelled. */
const useFormDrafts = create<Partial<Record<string, Record<string, FieldValue>>>>(() => ({}))

function setDraftField(draftKey: string, name: string, value: FieldValue): void {
  useFormDrafts.setState((drafts) => ({ [draftKey]: { ...drafts[draftKey], [name]: value } }))
}

export const discardFormDraft = (draftKey: string) => useFormDrafts.setState({ [draftKey]: undefined })

/** `useState` for a controlled field, kept in the draft of its form. */
export function useDraftField<Value extends FieldValue>(draftKey: string, name: string, initial: Value) {
  const value = useFormDrafts((drafts) => drafts[draftKey]?.[name] as Value | undefined) ?? initial
  return [value, (next: Value) => setDraftField(draftKey, name, next)] as const
}

/** Radio buttons are named only to group them, and are always controlled. */
const DRAFT_CONTROLS = ':is(input, textarea, select)[name]:not([type=radio], [type=file])'
const isCheckbox = (control: Control): control is HTMLInputElement => control.type === 'checkbox'
const restoredControls = new WeakSet<Control>()

export function saveControl(draftKey: string, target: Element): void {
  if (!target.matches(DRAFT_CONTROLS)) return
  const control = target as Control
  setDraftField(draftKey, control.name, isCheckbox(control) ? control.checked : control.value)
}

/** Gives each named control its draft value, once. A control may mount after its form does. */
export function restoreControls(draftKey: string, form: HTMLFormElement): void {
  for (const control of form.querySelectorAll<Control>(DRAFT_CONTROLS)) {
    if (restoredControls.has(control)) continue
    restoredControls.add(control)
    const value = useFormDrafts.getState()[draftKey]?.[control.name]
    if (value === undefined || ('readOnly' in control && control.readOnly)) continue
    if (isCheckbox(control)) control.checked = value === true
    else if (!('options' in control) || Array.from(control.options).some((option) => option.value === value))
      control.value = String(value)
  }
}
