import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { Claim, ClaimVersion } from '../../core/api/claims.ts'
import type { LineComment } from '../../core/api/speech.ts'
import { replayAt, useReplaying } from '../host/view.ts'

const MAX_CLAIMS_REMEMBERED = 500

/** An unsent comment. Its location is in the diff of `version`, on which it was written. */
export interface DraftComment extends LineComment {
  /** Undefined if an earlier release stored the comment, and its version cannot be told. */
  version?: number
  /** The start of the line that it is about. */
  quote?: string
}

/** How far the developer has come with a claim. */
interface Reading {
  /** The version whose page was last opened, and the one opened before it. */
  version?: number
  previous?: number
  /** What will go back as one critique. */
  comments: DraftComment[]
  text: string
}

const UNREAD: Reading = { comments: [], text: '' }
const STORAGE_KEY = 'flock.readings'

/** Format 0 has no version in its comments. That is certain only where one version was ever opened. */
function migrateReadings(stored: unknown): Record<string, Reading> {
  const readings = stored as Record<string, Reading>
  for (const { comments, version, previous } of Object.values(readings))
    for (const comment of comments) comment.version = previous === undefined ? version : undefined
  return readings
}

const useReadings = create<Record<string, Reading>>()(
  persist(() => ({}), { name: STORAGE_KEY, version: 1, migrate: migrateReadings }),
)
// Another window's unsent comments must be neither overwritten nor approved past.
addEventListener('storage', ({ key }) => key === STORAGE_KEY && void useReadings.persist.rehydrate())
// Another data folder has a c1 too, but not the same run.
const keyOf = (claim: Claim) => `${claim.run}/${claim.id}`

// A reading belongs to the present, so a replay neither shows nor changes it.
export function useReading(claim: Claim): Reading {
  const replaying = useReplaying()
  return useReadings((readings) => (!replaying && readings[keyOf(claim)]) || UNREAD)
}
export const getReading = (claim: Claim) =>
  (replayAt() === undefined && useReadings.getState()[keyOf(claim)]) || UNREAD

export function updateReading(claim: Claim, change: Partial<Reading>): void {
  if (replayAt() !== undefined) return
  const others = Object.entries(useReadings.getState()).filter(([key]) => key !== keyOf(claim))
  const kept = Object.fromEntries(others.slice(1 - MAX_CLAIMS_REMEMBERED))
  useReadings.setState({ ...kept, [keyOf(claim)]: { ...getReading(claim), ...change } }, true)
}

export function markRead(claim: Claim): void {
  const { version } = getReading(claim)
  if (version !== claim.version) updateReading(claim, { version: claim.version, previous: version })
}

/** The version that the developer has seen: the one on its page if that was opened, or else the card's. */
export function versionSeen(claim: Claim, reading = getReading(claim)): ClaimVersion {
  return claim.versions.find(({ version }) => version === reading.version) ?? claim
}
