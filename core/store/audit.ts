import type { Envelope } from '../api/messages.ts'
import { signedText } from '../protocol/envelope.ts'
import type { Database } from './database.ts'
import { hasExcerpts, hashExcerpt } from './excerpts.ts'
import { chainHash, highestSeq, type JournalRow } from './journal.ts'
import { countSent, verifier } from './signers.ts'

/** One batch of rows is verified while the next is read. */
const BATCH = 256

interface Finding {
  kind: 'edited' | 'missing' | 'signature'
  /** The first row that it concerns. */
  seq: number
  text: string
}

export interface Audit {
  ok: boolean
  rows: number
  signatures: number
  /** Messages that were numbered and are not in the journal. A crash between the two steps leaves one. */
  unlogged: number
  findings: Finding[]
}

function missing(from: number, to: number, where: string): Finding {
  const rows = from === to ? `Row ${from} is` : `Rows ${from} to ${to} are`
  return { kind: 'missing', seq: from, text: `${rows} missing${where}.` }
}

/** Checks each message against the first key that the journal gives for its sender. */
function signatureCheck(): (row: JournalRow) => Promise<Finding[]> {
  const keys = new Map<string, ReturnType<typeof verifier>>()
  return async ({ seq, type, body }) => {
    const found = (why: string): Finding[] => [{ kind: 'signature', seq, text: `Row ${seq}: ${why}.` }]
    try {
      if (type === 'participant.joined') {
        const { participant, public_key } = JSON.parse(body)
        if (!keys.has(participant.id)) keys.set(participant.id, verifier(public_key))
      } else if (type === 'message.logged') {
        const envelope: Envelope = JSON.parse(body).envelope
        if (!(await keys.get(envelope.sender)?.(signedText(envelope), envelope.signature))) {
          return found(`the signature of ${envelope.id} is not that of its sender, ${envelope.sender}`)
        }
      }
      return []
    } catch {
      return found('it cannot be read')
    }
  }
}

function chainBreaks(previous: JournalRow | undefined, row: JournalRow): Finding[] {
  const { seq, type } = row
  const expected = (previous?.seq ?? 0) + 1
  if (seq !== expected) return [missing(expected, seq - 1, '')]
  if (chainHash(previous?.hash, row).equals(row.hash)) return []
  return [{ kind: 'edited', seq, text: `Row ${seq} (${type}) was edited: its hash does not match.` }]
}

/** The chain holds the hash of each excerpt. One that is missing has been pruned. */
function findEditedExcerpts(database: Database): Finding[] {
  if (!hasExcerpts(database)) return []
  const excerpts = database.prepare<[], { id: string; salt: Buffer; text: string }>('SELECT * FROM excerpts')
  const findRow = database.prepare<[string], number>('SELECT seq FROM events WHERE instr(body, ?)').pluck()
  return Iterator.from(excerpts.iterate())
    .filter(({ id, salt, text }) => hashExcerpt(salt, text) !== id)
    .toArray()
    .map(({ id }) => findRow.get(id) ?? 0)
    .map((seq) => ({
      kind: 'edited',
      seq,
      text: `The output that row ${seq} quotes was edited: its hash does not match.`,
    }))
}

/** Verifies the hash chain and every signature, from one snapshot of the journal. It needs the connection to itself. */
export async function auditJournal(database: Database): Promise<Audit> {
  database.exec('BEGIN')
  try {
    const highest = highestSeq(database)
    const findings: Finding[] = []
    const checkSignature = signatureCheck()
    const underWay: Promise<Finding[]>[] = []
    let previous: JournalRow | undefined
    let [rows, signatures] = [0, 0]
    for (const row of database.prepare<[], JournalRow>('SELECT * FROM events ORDER BY seq').iterate()) {
      findings.push(...chainBreaks(previous, row))
      if (underWay.push(checkSignature(row)) === 2 * BATCH) {
        findings.push(...(await Promise.all(underWay.splice(0, BATCH))).flat())
      }
      if (row.type === 'message.logged') signatures += 1
      rows += 1
      previous = row
    }
    findings.push(...(await Promise.all(underWay)).flat())
    findings.push(...findEditedExcerpts(database))
    const last = previous?.seq ?? 0
    if (last < highest) findings.push(missing(last + 1, highest, ': the end of the journal was cut off'))
    findings.sort((a, b) => a.seq - b.seq)
    const unlogged = Math.max(0, countSent(database) - signatures)
    return { ok: findings.length === 0, rows, signatures, unlogged, findings }
  } finally {
    database.exec('COMMIT')
  }
}
