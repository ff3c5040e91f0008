// A thread of the host that keeps the search index, so that neither indexing nor a search stalls the engine.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { parentPort, workerData } from 'node:worker_threads'
import type { z } from 'zod'
import type { Method } from '../api/method.ts'
import type { HitTarget } from '../api/recordings.ts'
import { messageOf, Refusal } from '../api/refusal.ts'
import { RpcPeer } from '../api/rpc.ts'
import { DamagedDatabase, reportsDamage } from '../store/damage.ts'
import { connect, isDiskError, removeDatabase, unlessDiskFails } from '../store/database.ts'
import { eraseDeletedRows } from '../store/erase.ts'
import { Home } from '../store/home.ts'
import { findHitScreen } from './hit-screen.ts'
import { RecordingReader } from './reader.ts'
import { RECORDINGS_FILE, SEARCH_FILE } from './schema.ts'
import { SearchIndex, verifySearchIndex, type Query } from './search-index.ts'

/** A search is answered between two steps of indexing. */
const STEP_MS = 100
/** How long a search that does not `wait` lets the index catch up. */
const CATCH_UP_TIMEOUT_MS = 500

const home = new Home(workerData as string)
const reader = new RecordingReader(home)
let opened: SearchIndex | undefined
let isClosed = false

/** Opened by the first call, so that a failure reaches the caller. */
function open(): SearchIndex {
  if (isClosed) throw new Refusal('The search thread has ended.')
  if (reader.closeIfReplaced()) closeIndex()
  if (opened) return opened
  opened = new SearchIndex(home, reader)
  // A host may have been killed between pruning and sweeping.
  unlessDiskFails(() => opened?.sweep())
  return opened
}

function closeIndex(): void {
  opened?.close()
  opened = undefined
}

/** The index is made from recordings.db alone, so a damaged one is deleted and `work` starts on a new one. */
async function retryAfterRebuild<Result>(work: (isRebuilt: boolean) => Promise<Result>): Promise<Result> {
  try {
    return await work(false)
  } catch (error) {
    if (!reportsDamage(home.path(SEARCH_FILE), error)) throw error
    console.error(messageOf(error))
    closeIndex()
    removeDatabase(home.path(SEARCH_FILE))
    return work(true)
  }
}

/** Indexes all that has been recorded so far, and says whether it got there in time. */
async function catchUp(deadline = Infinity): Promise<boolean> {
  open()
  let last = reader.lastChunk
  // Either file may be replaced between two steps.
  for (let index = open(); index.indexed < (last = Math.min(last, reader.lastChunk)); index = open()) {
    if (Date.now() >= deadline) return false
    const stepEnd = Date.now() + STEP_MS
    index.advance(last, () => Date.now() > stepEnd)
    if (index.indexed >= last) index.rest()
    await nextTurn()
  }
  return true
}

const handlers = {
  index: async () => void (await catchUp()),
  erase: async () => open().erase(),
  /** For a pane host that cannot do it itself. */
  async eraseRecordings() {
    const database = connect(home.path(RECORDINGS_FILE))
    await eraseDeletedRows(database).finally(() => database.close())
  },
  /** Says whether the index was damaged. */
  async repair(_: object, isRebuilt: boolean) {
    open()
    verifySearchIndex(home)
    await catchUp()
    return isRebuilt
  },
  async search({ wait, ...query }: Query & { wait: boolean }) {
    // With no room to index, what has been indexed can still be searched.
    const complete = await catchUp(wait ? Infinity : Date.now() + CATCH_UP_TIMEOUT_MS).catch(
      (error: unknown) => {
        if (error instanceof DamagedDatabase) throw error
        return false
      },
    )
    return { ...open().search(query), indexing: !complete }
  },
  async findHitScreen(hit: HitTarget) {
    open()
    return findHitScreen(reader.readChunk(hit.pane, hit.source.chunk), hit)
  },
  async close() {
    isClosed = true
    closeIndex()
    reader.close()
  },
}

type Handlers = typeof handlers
export type SearchMethods = {
  [Name in keyof Handlers]: Method & {
    params: z.ZodType<
      unknown,
      Parameters<Handlers[Name]> extends [infer Params, ...unknown[]] ? Params : object
    >
    result: z.ZodType<Awaited<ReturnType<Handlers[Name]>>>
  }
}

const peer = new RpcPeer(
  (text) => parentPort?.postMessage(text),
  (name, params) =>
    retryAfterRebuild<unknown>((isRebuilt) =>
      handlers[name as keyof Handlers](params as never, isRebuilt),
    ).catch((error: unknown) => {
      throw isDiskError(error)
        ? new Refusal(`The search index cannot be written: ${messageOf(error)}.`)
        : error
    }),
)
parentPort?.on('message', (text: string) => void peer.receive(text))
