import { useMemo } from 'react'
import type { Claim } from '../../core/api/claims.ts'
import type { LineComment, LineLocation } from '../../core/api/speech.ts'
import { useAnswer } from '../host/answer.ts'
import { call } from '../host/connection.ts'
import { getReading, updateReading, useReading, type DraftComment } from './reading.ts'

export interface LocatedDraft {
  draft: DraftComment
  /** In the version that was asked for. Null if the draft is outdated, and undefined until the host has answered. */
  location: LineLocation | null | undefined
}

const getLocation = ({ path, line, side }: LineLocation): LineLocation => ({ path, line, side })
const needsMapping = (draft: DraftComment, version: number) =>
  draft.version !== undefined && draft.version !== version

/** Each draft is mapped from the version on which it was written, so errors do not add up over versions. */
function getMappingParams(claim: Claim, drafts: DraftComment[], version: number) {
  const lines = drafts
    .filter((draft) => needsMapping(draft, version))
    .map((draft) => ({ ...getLocation(draft), version: draft.version! }))
  return lines.length > 0 ? { claim: claim.id, version, lines } : undefined
}

function applyMapping(
  drafts: DraftComment[],
  version: number,
  mapped: (LineLocation | null)[] = [],
): LocatedDraft[] {
  let index = 0
  return drafts.map((draft) => {
    if (needsMapping(draft, version)) return { draft, location: mapped[index++] }
    return { draft, location: draft.version === version ? getLocation(draft) : null }
  })
}

/** The unsent comments of `claim`, each with its line in `version`. */
export function useLocatedDrafts(claim: Claim, version: number): LocatedDraft[] {
  const { comments } = useReading(claim)
  const { value } = useAnswer('diff.map_lines', getMappingParams(claim, comments, version))
  return useMemo(() => applyMapping(comments, version, value), [comments, version, value])
}

/** Replaces the text of `draft`, or adds it. An empty `text` deletes it. */
export function setDraftText(claim: Claim, draft: DraftComment, text: string): void {
  const { comments } = getReading(claim)
  const index = comments.indexOf(draft)
  const replacement = text ? [{ ...draft, text }] : []
  updateReading(claim, {
    comments: index < 0 ? [...comments, ...replacement] : comments.toSpliced(index, 1, ...replacement),
  })
}

export function describeOrigin({ path, line, side, version }: DraftComment): string {
  return `${path}:${line}${side === 'old' ? ' (old side)' : ''} of ${version ? `version ${version}` : 'an earlier version'}`
}

function describeOutdated(draft: DraftComment): string {
  const quote = draft.quote ? `\n> ${draft.quote}` : ''
  return `Outdated comment on ${describeOrigin(draft)}:${quote}\n${draft.text}`
}

/** The unsent text and comments as a critique of the current version. An outdated comment has no line, so it joins the text. */
export async function buildCritique(claim: Claim): Promise<{ text: string; comments: LineComment[] }> {
  const reading = getReading(claim)
  const drafts = reading.comments.filter(({ text }) => text.trim())
  const params = getMappingParams(claim, drafts, claim.version)
  const located = applyMapping(drafts, claim.version, params && (await call('diff.map_lines', params)))
  const outdated = located.filter(({ location }) => !location).map(({ draft }) => describeOutdated(draft))
  return {
    text: [reading.text.trim(), ...outdated].filter(Boolean).join('\n\n'),
    comments: located.flatMap(({ draft, location }) => (location ? { ...location, text: draft.text } : [])),
  }
}
