import type { Envelope } from '../api/messages.ts'
import type { Body, CheckReport, Decision, Speech } from '../api/speech.ts'
import { listRevisedRequests, type ClaimRecord, type CritiqueRecord } from './claim.ts'
import { castVote } from './equivocation.ts'
import { INTEGRATOR_ID, OPERATOR_ID, partyOf, type Participant } from './participant.ts'

/** A message that the guards have let through. */
export type Admitted = Omit<Envelope, 'kind' | 'body' | 'sender'> &
  Speech & { sender: Participant; at: number }

function versionOf(
  version: number,
  { evidence, summary, summary_excerpt, title, on_behalf }: Body<'propose'>,
  message: Admitted,
) {
  return {
    ...evidence,
    version,
    summary,
    ...(summary_excerpt && { summary_excerpt }),
    title,
    on_behalf,
    author: partyOf(message.sender),
    at: message.at,
  }
}

/** What holds for one version only. */
const untouched = () => ({ approved: false, timeouts: [], pricings: [], revising: false, deferred: null })

export function openClaim(id: string, body: Body<'propose'>, message: Admitted): ClaimRecord {
  const { run, task, workspace, gate } = body
  const current = versionOf(1, body, message)
  return {
    id,
    run,
    task,
    workspace,
    gate,
    current,
    versions: [current],
    authors: new Set([message.sender.origin]),
    parties: new Set(),
    messages: [],
    admitted: 0,
    checks: [],
    votes: [],
    critiques: [],
    equivocations: [],
    frozen: null,
    end: null,
    updated_at: message.at,
    ...untouched(),
  }
}

/** Ends objections that a machine made, and will make again if they still hold. */
function supersede(
  claim: ClaimRecord,
  at: number,
  which: (critique: CritiqueRecord) => boolean = () => true,
) {
  for (const critique of claim.critiques) {
    if ((critique.source === 'check' || critique.source === 'landing') && which(critique)) {
      critique.ended ??= { how: 'superseded', reason: null, at }
    }
  }
}

function recordCheck(claim: ClaimRecord, report: CheckReport, { id, at }: Admitted): void {
  const { version } = claim.current
  const current = claim.checks.filter((check) => check.version === version)
  const previous = current.find(({ stage, command }) => stage === report.stage && command === report.command)
  // A rerun of the claim's own check starts its landing afresh too.
  const replaced = report.stage === 'claim' ? current.filter(({ stage }) => stage !== 'base') : [previous]
  supersede(
    claim,
    at,
    ({ id: critique, cause }) => !cause && (report.stage === 'claim' || critique === previous?.id),
  )
  claim.checks = claim.checks.filter((check) => !replaced.includes(check))
  claim.checks.push({
    ...report,
    id,
    version,
    started_at: previous?.state === 'running' ? previous.started_at : at,
    ended_at: report.state === 'running' ? null : at,
    dismissed: false,
  })
}

function decide(claim: ClaimRecord, body: Decision, at: number): void {
  switch (body.decision) {
    case 'approve':
      for (const request of listRevisedRequests(claim))
        request.ended = { how: 'approved', reason: body.reason ?? null, at }
      claim.approved = true
      claim.deferred = null
      return
    case 'freeze':
      claim.frozen = { reason: body.reason ?? '', at }
      claim.approved = false
      claim.deferred = null
      return
    case 'unfreeze':
      claim.frozen = null
      return
    case 'reject':
    case 'withdraw':
      claim.end = { state: 'rejected', reason: body.reason ?? null, withdrawn: body.decision === 'withdraw' }
      return
    case 'dismiss':
      for (const critique of claim.critiques) {
        if (critique.id === body.critique) critique.ended = { how: 'dismissed', reason: body.reason, at }
      }
      for (const check of claim.checks) check.dismissed ||= check.id === body.critique
      return
    case 'defer':
      claim.deferred = body.reason
      return
    case 'timeout':
      claim.timeouts.push(body.reviewer)
      return
    case 'price':
      claim.pricings.push(body.pricing)
  }
}

function sourceOf({ id }: Participant, check: CheckReport | undefined): CritiqueRecord['source'] {
  if (check) return 'check'
  if (id === INTEGRATOR_ID) return 'landing'
  return id === OPERATOR_ID ? 'operator' : 'reviewer'
}

/** How each kind of message may change a claim. */
export function applyToClaim(claim: ClaimRecord, message: Admitted): void {
  const { id, sender, recipients, at } = message
  const { version, digest } = claim.current
  claim.updated_at = at
  claim.admitted += 1
  switch (message.kind) {
    case 'observe':
      if (message.body.check) recordCheck(claim, message.body.check, message)
      claim.revising = message.body.revising ?? claim.revising
      return
    case 'propose':
      Object.assign(claim, untouched())
      claim.gate = message.body.gate
      claim.current = versionOf(version + 1, message.body, message)
      claim.versions.push(claim.current)
      claim.authors.add(sender.origin)
      return supersede(claim, at)
    case 'critique': {
      const { check, ...said } = message.body
      if (check) recordCheck(claim, check, message)
      const source = sourceOf(sender, check)
      claim.critiques.push({ ...said, id, sender, version, at, source, ended: null })
      return
    }
    case 'vote': {
      const { check, verdict, reason = null, supersedes } = message.body
      if (check) return recordCheck(claim, check, message)
      const vote = { id, sender, recipients, version, digest, verdict, reason, at, lapsed: null }
      return castVote(claim, vote, supersedes !== undefined)
    }
    case 'decide':
      return decide(claim, message.body, at)
    case 'commit':
      if (message.body.act !== 'land') return
      claim.end = { state: 'committed', commit: message.body.commit, branch: message.body.branch, at }
      claim.revising = false
      return
    case 'handoff':
  }
}
