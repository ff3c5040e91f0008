import type { ReactNode } from 'react'
import type { Claim, Critique, Vote } from '../../core/api/claims.ts'
import { VERDICT_TONES } from '../../core/api/speech.ts'
import { useAnswer } from '../host/answer.ts'
import { call } from '../host/connection.ts'
import { useReplaying, useRow } from '../host/view.ts'
import { Conversation } from '../runs/conversation.tsx'
import { useHasFrozenLanding } from '../runs/merge-page.tsx'
import { useReturns } from '../shell/returns.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { getUnsavedText, useAutosave } from '../ui/autosave.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { Field, openDialog } from '../ui/dialog.tsx'
import { Notice } from '../ui/notice.tsx'
import { RelativeTime } from '../ui/relative-time.tsx'
import sheet from '../ui/sheet.module.css'
import { toast } from '../ui/toasts.tsx'
import { WithCode } from '../ui/with-code.tsx'
import { isBlocking, isUndecided } from './claim-actions.tsx'
import { Dismiss, gistOf } from './claim-dialogs.tsx'
import styles from './commitments.module.css'

const STANDINGS: Record<Vote['standing'], string> = {
  counted: '',
  correlated: 'the same source is counted already',
  author: 'an author does not count',
  stale: 'on an earlier version',
  superseded: 'replaced by a later vote',
  revoked: 'revoked for equivocation',
}

function Entry(props: { who: string; at: number; what: ReactNode; children?: ReactNode }) {
  return (
    <li className={styles.entry}>
      <div className={sheet.row}>
        <strong>{props.who}</strong>
        {props.what}
        <span className={sheet.small}>
          <RelativeTime at={props.at} />
        </span>
      </div>
      {props.children}
    </li>
  )
}

function CritiqueEntry({ claim, critique }: { claim: Claim; critique: Critique }) {
  const { sender, at, severity, ended, source, version } = critique
  const blocks = isBlocking(claim, critique)
  const replaying = useReplaying()
  const what = (
    <>
      <Badge tone={blocks ? 'red' : 'neutral'}>{severity} critique</Badge>
      <span className="muted">
        of version {version}
        {ended && `, ${ended.how}`}
      </span>
      {blocks && !critique.cause && isUndecided(claim) && (
        <Button
          small
          disabled={replaying}
          onClick={() => openDialog(<Dismiss claim={claim} critiques={[critique]} />)}
        >
          Dismiss
        </Button>
      )}
    </>
  )
  return (
    <Entry who={sender.name} at={at} what={what}>
      <p className={sheet.prose}>
        <WithCode text={(source === 'check' && gistOf(critique)) || critique.text} />
      </p>
      {critique.comments.map(({ path, line, text }, index) => (
        <p key={index} className={sheet.prose}>
          <code>
            {path}:{line}
          </code>{' '}
          {text}
        </p>
      ))}
      {ended?.reason && <p className={sheet.small}>Because: {ended.reason}</p>}
    </Entry>
  )
}

function entriesOf(claim: Claim) {
  const versions = claim.versions.map(({ version, author, at, summary, digest, on_behalf }) => (
    <Entry
      key={version}
      who={author.name}
      at={at}
      what={
        <span className="muted">
          {on_behalf ? `ended its turn, and Flock claimed version ${version}` : `claimed version ${version}`}{' '}
          <code>{digest.slice(0, 7)}</code>
        </span>
      }
    >
      <p className={sheet.prose}>{summary}</p>
    </Entry>
  ))
  const votes = claim.votes.map(({ id, sender, at, verdict, standing, reason }) => (
    <Entry
      key={id}
      who={sender.name}
      at={at}
      what={
        <>
          <Badge tone={standing === 'counted' ? VERDICT_TONES[verdict] : 'neutral'}>{verdict}</Badge>
          {standing !== 'counted' && <span className="muted">{STANDINGS[standing]}</span>}
        </>
      }
    >
      {reason && <p className={sheet.prose}>{reason}</p>}
    </Entry>
  ))
  const critiques = claim.critiques.map((one) => <CritiqueEntry key={one.id} claim={claim} critique={one} />)
  const times = [...claim.versions, ...claim.votes, ...claim.critiques].map(({ at }) => at)
  return [...versions, ...votes, ...critiques]
    .map((entry, index) => ({ entry, at: times[index]! }))
    .sort((a, b) => a.at - b.at)
    .map(({ entry }) => entry)
}

export function Seats({ claim: { quorum } }: { claim: Claim }) {
  if (quorum.seats.length === 0) return null
  return (
    <div className={sheet.row}>
      <span className={sheet.small}>Needs {quorum.needed} of</span>
      {quorum.seats.map(({ name, filled_by, timed_out }, index) => (
        <Badge key={index} tone={filled_by ? 'green' : timed_out ? 'amber' : 'neutral'}>
          {name}: {filled_by ? 'verified' : timed_out ? 'timed out' : 'waiting'}
        </Badge>
      ))}
    </div>
  )
}

const getMessageDraftKey = ({ id }: Claim) => `commit-message/${id}`

export function CommitHere({ claim }: { claim: Claim }) {
  const isUncommitted = useRow('landings', claim.id)?.can_commit_here
  const branch = useRow('branches', claim.run)
  const isFrozen = useHasFrozenLanding(claim.run)
  // Whether HEAD has moved is a fact of git, which no row holds.
  const { problem } = useAnswer(
    'landing.check_commit_here',
    isUncommitted ? { claim: claim.id } : undefined,
    `${useReturns()}/${branch?.merged}/${branch?.tip}/${isFrozen}`,
  )
  if (!isUncommitted) return null
  const commit = async () => {
    const message = getUnsavedText(getMessageDraftKey(claim))
    const made = await call('landing.commit_here', { claim: claim.id, message })
    toast(`Committed as ${made.commit.slice(0, 7)}.`)
  }
  if (problem && branch?.merged) return null
  return (
    <ActionButton
      variant={problem ? 'plain' : 'primary'}
      title={problem ?? 'Commit this work in the checkout that it came from'}
      disabled={problem !== undefined}
      run={commit}
    >
      Commit here
    </ActionButton>
  )
}

function CommitMessage({ claim, stored }: { claim: Claim; stored: string }) {
  const { fieldProps, problem } = useAutosave(getMessageDraftKey(claim), stored, (message) =>
    call('landing.set_message', { claim: claim.id, message }),
  )
  return (
    <>
      <Field
        label="Commit message"
        hint="For the work that its author left uncommitted. Saved as you leave the box."
      >
        <textarea className={sheet.code} rows={3} {...fieldProps} />
      </Field>
      {problem && (
        <Notice tone="red" role="alert">
          Not saved: {problem}
        </Notice>
      )}
    </>
  )
}

export function DiscussionTab({ claim }: { claim: Claim }) {
  const task = useRow('tasks', claim.task_id)
  const landing = useRow('landings', claim.id)
  const replaying = useReplaying()
  return (
    <div className={styles.discussion}>
      <section className={sheet.section}>
        <h3>Who said what</h3>
        <Seats claim={claim} />
        <ol>{entriesOf(claim)}</ol>
      </section>
      <div className={sheet.section}>
        {task?.agent && !replaying && <h3>The agent’s last reply</h3>}
        {task && <Conversation task={task} />}
        {landing && (isUndecided(claim) || landing.can_commit_here) && (
          <CommitMessage claim={claim} stored={landing.message} />
        )}
      </div>
    </div>
  )
}
