import { existsSync } from 'node:fs'
import type { ClaimTrace } from '../api/claims.ts'
import { count } from '../api/count.ts'
import { Refusal } from '../api/refusal.ts'
import { ledgerReducer, type LedgerEvent } from '../protocol/ledger.ts'
import { traceOf } from '../protocol/trace.ts'
import { auditJournal, type Audit } from '../store/audit.ts'
import { connect, type Database } from '../store/database.ts'
import { createExcerptReader } from '../store/excerpts.ts'
import { Home } from '../store/home.ts'
import { refuseEmptiedJournal } from '../store/journal-file.ts'
import { JOURNAL_FILE } from '../store/journal-schema.ts'
import { Journal } from '../store/journal.ts'
import { systemClock } from '../store/system-clock.ts'
import { table } from './output.ts'

export type Report = Audit & { claim?: ClaimTrace }

/** Replays the rows themselves, so that the account owes nothing to a checkpoint or a running host. */
function explain(database: Database, id: string): ClaimTrace {
  const ledger = ledgerReducer.initial()
  const journal = new Journal(database, systemClock, 'audit')
  for (const event of journal.read<LedgerEvent>(ledgerReducer.stream)) ledgerReducer.apply(ledger, event)
  const claim = ledger.claims.get(id)
  if (!claim) throw new Refusal(`The journal has no claim "${id}".`)
  return traceOf(ledger, claim, createExcerptReader(database))
}

/** Reads the journal directly, since a host may not start on one that was tampered with. */
export async function audit(claim: string | undefined): Promise<Report> {
  const home = new Home()
  const path = home.path(JOURNAL_FILE)
  refuseEmptiedJournal(home)
  if (!existsSync(path)) {
    if (claim !== undefined) throw new Refusal(`There is no journal yet, and so no claim "${claim}".`)
    return { ok: true, rows: 0, signatures: 0, unlogged: 0, findings: [] }
  }
  const database = connect(path, { readonly: true })
  try {
    const found = await auditJournal(database)
    return claim === undefined || !found.ok ? found : { ...found, claim: explain(database, claim) }
  } finally {
    database.close()
  }
}

function describeTrace({ steps, participants, beliefs, agreement }: ClaimTrace): string[] {
  const names = new Map(participants.map(({ id, name }) => [id, name]))
  const lines = steps.flatMap(({ message, state, why }, index) => {
    const { id, at, sender_name, recipients, kind, text, rejected } = message
    const to = recipients.map((recipient) => names.get(recipient)).join(', ')
    const said = `${new Date(at).toISOString()}  ${id}  ${sender_name} → ${to}  ${kind}: ${text}`
    if (rejected) return [said, `    refused: ${rejected.why}`]
    return why === steps[index - 1]?.why ? [said] : [said, `    ${state}: ${why}`]
  })
  const views = table(
    ['PARTICIPANT', 'VERSION', 'BELIEF', 'VIEW', 'WOULD'],
    beliefs.map(({ participant, version, belief, stale, decision }) => [
      participant.name,
      version,
      belief.toFixed(2),
      stale ? 'stale' : 'current',
      decision,
    ]),
    '',
  )
  return [...lines, '', views, agreement ? 'They agree.' : 'They do not agree.', '']
}

export function describeAudit({ ok, rows, signatures, unlogged, findings, claim }: Report): string {
  return [
    ...(claim ? describeTrace(claim) : []),
    ...findings.map(({ text }) => text),
    ...(ok
      ? [
          `The journal is intact: ${count(rows, 'row')} in one chain, and ${count(signatures, 'valid signature')}.`,
        ]
      : []),
    ...(unlogged > 0 ? [`Numbered by their senders, but not in the journal: ${unlogged}.`] : []),
  ].join('\n')
}
