import type { Claim } from '../../core/api/claims.ts'
import type { Diff } from '../../core/api/landing.ts'
import { listed } from '../../core/api/listed.ts'
import { Badge } from '../ui/badge.tsx'
import { Notice } from '../ui/notice.tsx'
import { isUndecided } from './claim-actions.tsx'

const FILES_NAMED = 3

export const headlineOf = (summary: string) => summary.trim().split('\n', 1)[0]!

export function ClaimBadges({ claim }: { claim: Claim }) {
  return (
    <>
      <Badge tone={claim.light}>{claim.state}</Badge>
      {claim.revising && isUndecided(claim) && <Badge tone="accent">being revised</Badge>}
    </>
  )
}

/** What makes a green light worth less than it looks. */
export function ClaimWarnings({ claim, diff }: { claim: Claim; diff?: Diff }) {
  if (!isUndecided(claim)) return null
  const named = (what: 'check' | 'tests') => {
    const paths = diff!.files.filter(({ affects }) => affects === what).map(({ path }) => path)
    return paths.length > 0 ? `: ${listed(paths, FILES_NAMED)}` : '.'
  }
  return (
    <>
      {!claim.gate.check && <Notice>No check: nothing has tested this work.</Notice>}
      {diff?.edits_check && <Notice>It edits its own check{named('check')}</Notice>}
      {diff?.edits_tests && <Notice>It edits existing tests{named('tests')}</Notice>}
    </>
  )
}
