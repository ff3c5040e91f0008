import { existsSync, readdirSync } from 'node:fs'
import type { Pane } from '../api/panes.ts'
import type { EngineEvent } from '../engine/engine-state.ts'
import { newMark } from '../panes/system.ts'
import { DamagedDatabase } from '../store/damage.ts'
import { connect, decodeStored, type Database } from '../store/database.ts'
import type { Home } from '../store/home.ts'
import { JOURNAL_FILE } from '../store/journal-schema.ts'

/** A pane's id as a JSON string, or as part of a key, a zone or a file name. */
const PANE_ID = /(?<=^|["/:])p\d{1,9}(?=$|[":.])/g
const FINAL_OUTCOMES = new Set(['accepted', 'failed', 'cancelled'])
const REFERRING_TEXTS = [
  'SELECT key FROM documents',
  'SELECT value FROM documents',
  'SELECT id FROM signers',
  'SELECT DISTINCT zone FROM deposits',
]

type KnownFields = Partial<Pane>

function readEvents(journal: Database, panes: Map<string, KnownFields>): void {
  const attempts = new Map<string, number>()
  const latestPanes = new Map<string, KnownFields>()
  const rows = journal.prepare<[], { at: number; type: string; body: string }>(
    'SELECT at, type, body FROM events',
  )
  for (const { at, type, body } of rows.iterate()) {
    for (const [id] of body.matchAll(PANE_ID)) panes.getOrInsert(id, { started_at: at })
    if (!type.startsWith('task.')) continue
    const event: EngineEvent = decodeStored(journal, () => JSON.parse(body))
    if (!('task' in event)) continue
    const { task } = event
    const latest = latestPanes.get(task) ?? {}
    if (event.type === 'task.dispatched') attempts.set(task, event.attempt)
    // A task takes a closed pane for the developer's decision to give up.
    if ('outcome' in event) latest.closed = FINAL_OUTCOMES.has(event.outcome.to)
    if (event.type !== 'task.placed' || !event.placement.pane) continue
    latest.closed = true
    // The key keeps an attempt that was in flight from running a second time.
    const placed = {
      task,
      purpose: 'task',
      key: `${task}#${attempts.get(task) ?? 0}`,
      closed: false,
    } as const
    latestPanes.set(task, Object.assign(panes.getOrInsert(event.placement.pane, {}), placed))
  }
}

function readJournal(journal: Database, panes: Map<string, KnownFields>): void {
  const readTexts = (query: string) => () => {
    for (const text of journal.prepare<[], string>(query).pluck().iterate())
      for (const [id] of text.matchAll(PANE_ID)) panes.getOrInsert(id, {})
  }
  for (const read of [() => readEvents(journal, panes), ...REFERRING_TEXTS.map(readTexts)]) {
    try {
      read()
    } catch (error) {
      // Damage to a part of the journal that the host does not read must not keep it from starting.
      if (!(error instanceof DamagedDatabase)) throw error
      console.error(error.message)
    }
  }
}

/**
 * A placeholder row for each of `recordedIds` and for each pane that the rest of the data directory refers to.
 * In a new recordings.db they keep those ids from being reused, and keep the references valid.
 */
export function createPlaceholderPanes(home: Home, recordedIds: string[], now: number): Pane[] {
  const panes = new Map<string, KnownFields>(recordedIds.map((id) => [id, {}]))
  const logs = existsSync(home.path('conversations')) ? readdirSync(home.path('conversations')) : []
  for (const name of logs) for (const [id] of name.matchAll(PANE_ID)) panes.getOrInsert(id, {})
  if (existsSync(home.path(JOURNAL_FILE))) {
    const journal = connect(home.path(JOURNAL_FILE), { readonly: true })
    try {
      // At the first start, the host may not have made the tables yet.
      if (journal.pragma('user_version', { simple: true }) !== 0) readJournal(journal, panes)
    } finally {
      journal.close()
    }
  }
  return Array.from(panes, ([id, known]) => ({
    id,
    name: id,
    purpose: 'command',
    command: [],
    cwd: home.root,
    roles: [],
    pid: 0,
    mark: newMark(),
    size: { cols: 80, rows: 24 },
    state: 'exited',
    state_since: now,
    started_at: now,
    exited_at: now,
    exit_code: null,
    interrupted: true,
    closed: true,
    ...known,
  }))
}
