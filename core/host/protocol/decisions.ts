import type { Claim } from '../../api/claims.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Decision } from '../../api/speech.ts'
import type { Caller } from '../caller.ts'
import type { Kernel } from '../kernel.ts'
import type { Claims } from './claims.ts'
import type { Messages } from './messages.ts'

/** Sends a caller's decision on a claim. The guards let it through only from the operator. */
export function sendDecision(
  messages: Messages,
  caller: Caller,
  id: string,
  body: Decision,
  digest?: string,
): void {
  const sender = messages.participants.of(caller)
  let subject = messages.subject(sender, id, digest)
  const versions = messages.ledger.claims.get(id)?.versions.length ?? 0
  // An approval names what the developer saw. A freeze is meant for whatever has come since, too.
  if (body.decision === 'approve' && digest === undefined && versions > 1) {
    subject = { claim: id, version: null, digest: null }
  }
  if (body.decision === 'freeze' && subject.version !== null) subject = messages.subject(sender, id)
  messages.send(sender, { kind: 'decide', body }, { subject })
}

/** Resolves once a claim has landed, or something has come in its way. */
export function waitForLanding(claims: Claims, id: string, signal: AbortSignal): Promise<Claim> {
  return new Promise((resolve) => {
    const look = () => {
      if (claims.require(id).landing?.state === 'landing' && !signal.aborted) return
      stop()
      signal.removeEventListener('abort', look)
      resolve(claims.require(id))
    }
    const stop = claims.changed.on(look)
    signal.addEventListener('abort', look)
    look()
  })
}

/** Serves what the developer decides about claims. */
export function serveDecisions(kernel: Kernel, messages: Messages, claims: Claims): void {
  const decide = (caller: Caller, id: string, body: Decision, digest?: string) => {
    sendDecision(messages, caller, id, body, digest)
    return claims.require(id)
  }
  const plain =
    (decision: 'approve' | 'freeze' | 'unfreeze' | 'reject') =>
    (params: { claim: string; digest?: string; reason?: string }, { caller }: { caller: Caller }) =>
      decide(caller, params.claim, { decision, reason: params.reason }, params.digest)
  kernel.router.serve({
    'claim.approve': async (params, context) => {
      const { id, version } = plain('approve')(params, context)
      const claim = await waitForLanding(claims, id, context.signal)
      if (claim.version === version) return claim
      throw new Refusal(
        `${id} has not landed: its worktree has changed since version ${version}, and version ${claim.version} holds that. ` +
          `See what changed with \`flk diff ${id} --since ${version}\`, and approve again.`,
      )
    },
    'claim.freeze': plain('freeze'),
    'claim.unfreeze': plain('unfreeze'),
    'claim.reject': plain('reject'),
    'claim.dismiss': ({ claim, ...why }, { caller }) =>
      decide(caller, claim, { decision: 'dismiss', ...why }),
  })
}
