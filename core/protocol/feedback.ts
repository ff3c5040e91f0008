import { MAX_PROMPT_LENGTH } from '../api/agent-status.ts'
import { readNoExcerpt, type ReadExcerpt } from '../api/excerpts.ts'
import { defeaters, type ClaimRecord, type CritiqueRecord } from './claim.ts'
import { restoreOutput } from './message-excerpts.ts'

export interface Feedback {
  /** The same for as long as no new major critique comes, so that it is delivered once. */
  key: string
  text: string
  /** The developer asked for these changes, so they spend no attempt. */
  from_operator: boolean
}

export const CHECK_OUTPUT_HEADING = 'The end of its output:'
const CLOSING = 'Fix this in your working folder and end your turn. The work will then be checked again.'

function spellOut(
  claim: ClaimRecord,
  { id, source, sender, severity, text, comments }: CritiqueRecord,
  read: ReadExcerpt,
): string {
  const check = claim.checks.find((one) => one.id === id)
  const output = check && restoreOutput(check, read).output.trim()
  const who = source === 'operator' ? 'The developer' : `The reviewer ${sender.name}`
  const verb = severity === 'major' ? 'asks for changes' : 'remarks'
  return [
    source === 'check' || source === 'landing' ? text : `${who} ${verb}: ${text}`.trim(),
    ...comments.map((at) => `- ${at.path}:${at.line}${at.side === 'old' ? ' (old side)' : ''}: ${at.text}`),
    ...(output ? [`${CHECK_OUTPUT_HEADING}\n${output}`] : []),
  ].join('\n')
}

/** What the author must put right in the current version, if anything. Minor remarks ride along. */
export function feedbackOn(claim: ClaimRecord, read = readNoExcerpt): Feedback | undefined {
  const current = ({ version }: CritiqueRecord) => version === claim.current.version
  const major = defeaters(claim).filter(current)
  const latest = major.at(-1)
  if (!latest || claim.end) return undefined
  const minor = claim.critiques.filter((critique) => current(critique) && critique.severity === 'minor')
  const points = [...major, ...minor].map((critique) => spellOut(claim, critique, read)).join('\n\n')
  const room = MAX_PROMPT_LENGTH - 1000
  const shown =
    points.length > room ? `${points.slice(0, room)}\n(Cut short. Claim ${claim.id} has the rest.)` : points
  return {
    key: `feedback/${claim.id}/${latest.id}`,
    text: `Your work (claim ${claim.id}, version ${claim.current.version}) was not accepted.\n\n${shown}\n\n${CLOSING}`,
    from_operator: latest.source === 'operator',
  }
}
