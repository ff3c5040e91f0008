import { describeCritiqueHold, type Claim, type Critique } from '../../core/api/claims.ts'
import { call } from '../host/connection.ts'
import { useRow } from '../host/view.ts'
import { Field } from '../ui/dialog.tsx'
import { FormDialog } from '../ui/form-dialog.tsx'
import { Notice } from '../ui/notice.tsx'
import { toast } from '../ui/toasts.tsx'
import { buildCritique, useLocatedDrafts } from './draft-comments.ts'
import { DraftRow } from './draft-row.tsx'
import { updateReading, useReading } from './reading.ts'

export function RequestChanges({ claim: opened }: { claim: Claim }) {
  // A version or a freeze may arrive while the dialog is open.
  const claim = useRow('claims', opened.id) ?? opened
  const reading = useReading(claim)
  const drafts = useLocatedDrafts(claim, claim.version).filter(({ draft }) => draft.text.trim())
  const send = async () => {
    const subject = { claim: claim.id, digest: claim.digest }
    const { held } = await call('message.critique', {
      ...subject,
      severity: 'major',
      ...(await buildCritique(claim)),
    })
    updateReading(claim, { comments: [], text: '' })
    if (held) toast(held)
  }
  return (
    <FormDialog title={`Request changes to ${claim.task}`} action="Send" submit={send}>
      {claim.freeze && (
        <Notice role="status">This claim is frozen. {describeCritiqueHold(claim.freeze)}</Notice>
      )}
      {(reading.version ?? opened.version) !== claim.version && (
        <Notice tone="accent" role="status">
          This goes to version {claim.version}, which you have not read.
        </Notice>
      )}
      <Field
        label="What should change"
        hint="It goes to the author with your line comments. The revision then waits for your approval."
      >
        <textarea
          rows={4}
          required={drafts.length === 0}
          value={reading.text}
          onChange={(event) => updateReading(claim, { text: event.target.value })}
        />
      </Field>
      {drafts.map((located, index) => (
        <DraftRow key={index} claim={claim} {...located} />
      ))}
    </FormDialog>
  )
}

export function Reject({ claim }: { claim: Claim }) {
  return (
    <FormDialog
      title={`Reject ${claim.task}`}
      draftKey={`reject/${claim.id}`}
      action="Reject"
      size="small"
      danger
      submit={(text) =>
        call('claim.reject', { claim: claim.id, digest: claim.digest, reason: text('reason') })
      }
    >
      <Field
        label="Reason (optional)"
        hint="Its task ends and what needs it stays waiting. The work is kept."
      >
        <input name="reason" autoComplete="off" />
      </Field>
    </FormDialog>
  )
}

export const gistOf = ({ text, comments }: Critique) => (text || comments[0]?.text)?.split('\n', 1)[0]

/** `critiques` are those to choose from. */
export function Dismiss({ claim, critiques }: { claim: Claim; critiques: Critique[] }) {
  return (
    <FormDialog
      title="Dismiss a critique"
      draftKey={`dismiss/${claim.id}`}
      action="Dismiss it"
      submit={(text) =>
        call('claim.dismiss', { claim: claim.id, critique: text('critique')!, reason: text('reason') ?? '' })
      }
    >
      <Field label="Critique">
        <select name="critique">
          {critiques.map((critique) => (
            <option key={critique.id} value={critique.id}>
              {critique.sender.name}: {gistOf(critique)?.slice(0, 120)}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Reason" hint="It no longer blocks the claim. Your reason stays in the journal.">
        <input name="reason" required autoFocus autoComplete="off" />
      </Field>
    </FormDialog>
  )
}

export function Verify({ claim }: { claim: Claim }) {
  return (
    <FormDialog
      title={`Vote verified on ${claim.task}`}
      draftKey={`verify/${claim.id}`}
      action="Vote verified"
      size="small"
      submit={(text) =>
        call('message.vote', {
          claim: claim.id,
          digest: claim.digest,
          verdict: 'verified',
          reason: text('reason'),
        })
      }
    >
      <p className="muted">
        You say that you examined version {claim.version} (<code>{claim.digest.slice(0, 7)}</code>) and found
        it right. That lifts the freeze of an equivocation, settles a dispute and ends your own requests for
        changes.
      </p>
      <Field label="How you verified it (optional)">
        <input name="reason" autoComplete="off" />
      </Field>
    </FormDialog>
  )
}
