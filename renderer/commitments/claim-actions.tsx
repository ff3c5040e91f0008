import type { LucideIcon } from 'lucide-react'
import { Ban, Check, MessageSquare, MessageSquareOff, RotateCw, ShieldCheck, Snowflake } from 'lucide-react'
import {
  endsOnApproval,
  isSettled,
  listFailedChecks,
  type Claim,
  type Critique,
} from '../../core/api/claims.ts'
import { count } from '../../core/api/count.ts'
import { useKeyLabel } from '../commands/command-button.tsx'
import { call } from '../host/connection.ts'
import { replayAt, useReplaying } from '../host/view.ts'
import { findRunHold } from '../runs/held-run.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { confirm, openDialog } from '../ui/dialog.tsx'
import { Dismiss, Reject, RequestChanges, Verify } from './claim-dialogs.tsx'
import { getReading, versionSeen } from './reading.ts'

/** One decision on a claim. The card, the page, the keys and the palette all offer these. */
export interface ClaimAction {
  id: string
  label: string
  icon: LucideIcon
  key: string
  /** Whether it is offered. `ready`, if there is one, says whether it can be done just now. */
  offered(claim: Claim): boolean
  ready?(claim: Claim): boolean
  run(claim: Claim): unknown
}

export const isUndecided = (claim: Claim) => !isSettled(claim)
export const isBlocking = (claim: Claim, critique: Critique) =>
  critique.severity === 'major' && !critique.ended && !endsOnApproval(critique, claim.version)
const openCritiques = (claim: Claim) => claim.critiques.filter((critique) => isBlocking(claim, critique))
export const currentChecks = (claim: Claim) => claim.checks.filter(({ version }) => version === claim.version)
const isSeen = (claim: Claim) => versionSeen(claim).version === claim.version

export const isApprovable = (claim: Claim) => claim.state === 'ready' && claim.landing?.state !== 'landing'

/** Every approval from the window goes through here, so that none passes over unsent feedback without asking. */
export async function approveClaim(claim: Claim, digest: string): Promise<void> {
  const reading = getReading(claim)
  const commentCount = reading.comments.filter(({ text }) => text.trim()).length
  const unsent = [
    commentCount > 0 && count(commentCount, 'unsent comment'),
    reading.text.trim() && 'an unsent request for changes',
  ].filter(Boolean)
  const question = {
    title: `Approve ${claim.task} without your comments?`,
    body: `You have ${unsent.join(' and ')} on this claim. Only Request changes sends comments to the author.`,
    action: 'Approve anyway',
  }
  if (unsent.length === 0 || (await confirm(question)))
    await call('claim.approve', { claim: claim.id, digest })
}

export const approve: ClaimAction = {
  id: 'claim.approve',
  label: 'Approve',
  icon: Check,
  key: 'A',
  offered: isUndecided,
  ready: (claim) => isApprovable(claim) && isSeen(claim),
  run: (claim) => approveClaim(claim, versionSeen(claim).digest),
}

export const freeze: ClaimAction = {
  id: 'claim.freeze',
  label: 'Freeze',
  icon: Snowflake,
  key: 'F',
  offered: (claim) => isUndecided(claim) && !claim.freeze,
  run: ({ id, digest }) => call('claim.freeze', { claim: id, digest }),
}

export const unfreeze: ClaimAction = {
  id: 'claim.unfreeze',
  label: 'Unfreeze',
  icon: Snowflake,
  key: 'U',
  offered: (claim) => claim.freeze?.cause === 'operator',
  run: ({ id, digest }) => call('claim.unfreeze', { claim: id, digest }),
}

export const verify: ClaimAction = {
  id: 'claim.verify',
  label: 'Vote verified',
  icon: ShieldCheck,
  key: 'V',
  offered: (claim) =>
    claim.freeze?.cause === 'equivocation' ||
    claim.state === 'disputed' ||
    (isUndecided(claim) && openCritiques(claim).some(({ source }) => source === 'operator')),
  ready: isSeen,
  run: (claim) => openDialog(<Verify claim={claim} />),
}

export const requestChanges: ClaimAction = {
  id: 'claim.request_changes',
  label: 'Request changes',
  icon: MessageSquare,
  key: 'C',
  offered: isUndecided,
  run: (claim) => openDialog(<RequestChanges claim={claim} />),
}

const listDismissible = (claim: Claim) => openCritiques(claim).filter(({ cause }) => !cause)

export const dismiss: ClaimAction = {
  id: 'claim.dismiss',
  label: 'Dismiss a critique',
  icon: MessageSquareOff,
  key: 'D',
  offered: (claim) => isUndecided(claim) && listDismissible(claim).length > 0,
  run: (claim) => openDialog(<Dismiss claim={claim} critiques={listDismissible(claim)} />),
}

export const reject: ClaimAction = {
  id: 'claim.reject',
  label: 'Reject',
  icon: Ban,
  key: 'X',
  offered: isUndecided,
  run: (claim) => openDialog(<Reject claim={claim} />),
}

export const rerun: ClaimAction = {
  id: 'claim.rerun',
  label: 'Rerun the check',
  icon: RotateCw,
  key: 'R',
  offered: (claim) =>
    isUndecided(claim) &&
    (claim.gate.check === undefined ? listFailedChecks(claim) : currentChecks(claim)).length > 0,
  ready: (claim) => !findRunHold(claim.run) && currentChecks(claim).every(({ state }) => state !== 'running'),
  run: ({ id }) => call('check.rerun', { claim: id }),
}

export const CLAIM_ACTIONS = [approve, freeze, unfreeze, verify, requestChanges, dismiss, reject, rerun]

export const canDo = (action: ClaimAction, claim: Claim) =>
  replayAt() === undefined && action.offered(claim) && (action.ready?.(claim) ?? true)

export function perform(action: ClaimAction, claim: Claim): unknown {
  // A decision takes its own button away, and the keyboard would fall out of the card or page with it.
  const holder = document.activeElement?.closest('button')?.closest<HTMLElement>('article, [data-region]')
  holder?.focus({ preventScroll: true })
  return action.run(claim)
}

/** With `keyed`, the button shows its key. */
export function ClaimButton({
  claim,
  action,
  keyed,
}: {
  claim: Claim
  action: ClaimAction
  keyed?: boolean
}) {
  const key = useKeyLabel(action.id)
  const replaying = useReplaying()
  if (!action.offered(claim)) return null
  const possible = !replaying && canDo(action, claim)
  return (
    <ActionButton
      icon={keyed ? undefined : action.icon}
      variant={action === approve && possible ? 'primary' : 'plain'}
      title={key && `${action.label} (${key})`}
      aria-keyshortcuts={key}
      disabled={!possible}
      run={() => perform(action, claim)}
    >
      {action.label}
      {keyed && key && <kbd aria-hidden>{key}</kbd>}
    </ActionButton>
  )
}
