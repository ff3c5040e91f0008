import { currentClaims } from '../../protocol/claim-index.ts'
import { claimRow } from '../../protocol/claim-row.ts'
import { commitmentRow } from '../../protocol/commitment-row.ts'
import { commitmentReducer } from '../../protocol/commitment.ts'
import { claimsIn, ledgerReducer } from '../../protocol/ledger.ts'
import { measure } from '../../protocol/metrics.ts'
import { countSent } from '../../store/signers.ts'
import type { Agents } from '../agents/agents.ts'
import type { Prompts } from '../agents/prompts.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'
import { Authority } from './authority.ts'
import { Claims } from './claims.ts'
import { Commitments } from './commitments.ts'
import { serveDecisions } from './decisions.ts'
import { Messages } from './messages.ts'
import { serveObligations } from './obligations.ts'
import { Participants } from './participants.ts'

/** Builds the protocol's services, and serves its methods. */
export function startProtocol(
  kernel: Kernel,
  parts: { panes: Panes; agents: Agents; prompts: Prompts; attention: Attention },
) {
  const { panes, agents, attention } = parts
  const messages = new Messages(kernel, new Participants(panes, agents))
  const claims = new Claims(kernel, messages, attention)
  const commitments = new Commitments(kernel, messages, parts)
  new Authority(kernel, panes, messages)
  serveDecisions(kernel, messages, claims)
  serveObligations(kernel, messages, commitments)

  kernel.views.providePast('claims', (at) => {
    const ledger = kernel.journal.stateAt(ledgerReducer, at)
    return claimsIn(ledger, currentClaims(ledger, claims.runsInView(at))).map((claim) =>
      claimRow(ledger, claim, kernel.excerpts.read),
    )
  })
  kernel.views.providePast('commitments', (at) =>
    [...kernel.journal.stateAt(commitmentReducer, at).open].map((open) =>
      commitmentRow(open, (panes.get(open.owner.id)?.exited_at ?? Infinity) <= at),
    ),
  )

  // Counted in the rows, not in the ledger, whose checkpoint would hide one that has gone.
  const logged = kernel.database.prepare(
    `SELECT count(*) AS logged,
       count(*) FILTER (WHERE instr(body, '"cause":"role"') AND body ->> '$.rejected.cause' = 'role') AS role_violations
     FROM events WHERE stream = 'protocol' AND type = 'message.logged'`,
  )
  kernel.router.serve({
    'protocol.metrics': () =>
      measure(messages.ledger, commitments.state, {
        sent: countSent(kernel.database),
        ...(logged.get() as { logged: number; role_violations: number }),
      }),
  })
  return { messages, claims, commitments }
}
