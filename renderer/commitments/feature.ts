import { FileDiff } from 'lucide-react'
import type { Claim } from '../../core/api/claims.ts'
import { rowOf, rowsOf } from '../host/view.ts'
import type { Feature } from '../shell/feature.ts'
import { dialogIsOpen } from '../ui/dialog.tsx'
import { canDo, CLAIM_ACTIONS, isUndecided, perform } from './claim-actions.tsx'
import { showClaim } from './claim-page.tsx'
import { CommitmentsPanel } from './commitments-panel.tsx'

const group = 'Claims'

const findClaimPage = () => document.querySelector('main [data-claim]')
const getElementClaim = (element: Element | null) => rowOf('claims', element?.getAttribute('data-claim'))

/** The claim of the card that has the keyboard, or of the open page. None while a key would type. */
function claimAtHand(): Claim | undefined {
  const focused = document.activeElement ?? document.body
  const onPage = findClaimPage()
  if (!dialogIsOpen() && focused.matches('input, textarea, select')) return undefined
  const pageHasKeys = dialogIsOpen() || focused.contains(onPage)
  const holder = focused.closest('[data-claim]') ?? (pageHasKeys ? onPage : null)
  return getElementClaim(holder)
}

/** The next that waits for a decision, after the one at hand. */
function nextClaim(): Claim | undefined {
  const waiting = rowsOf('claims').filter(({ needs_you }) => needs_you)
  const atHand = claimAtHand()
  return waiting[waiting.findIndex((claim) => claim === atHand) + 1] ?? waiting[0]
}

export const commitmentsFeature: Feature = {
  right: CommitmentsPanel,
  commands: [
    {
      id: 'claim.next',
      title: 'Review the next claim',
      group,
      icon: FileDiff,
      key: 'Mod+X',
      when: () => nextClaim() !== undefined,
      run: () => showClaim(nextClaim()!),
    },
    ...CLAIM_ACTIONS.map((action) => ({
      id: action.id,
      title: action.label,
      group,
      icon: action.icon,
      key: action.key,
      when: () => {
        const claim = claimAtHand()
        return claim !== undefined && canDo(action, claim)
      },
      // The palette offers the page's claim, and may return the focus to somewhere outside the page.
      run: () => perform(action, claimAtHand() ?? getElementClaim(findClaimPage())!),
    })),
  ],
  places: () =>
    rowsOf('claims')
      .filter(isUndecided)
      .map((claim) => ({
        id: `claim:${claim.id}`,
        title: `Claim ${claim.id}: ${claim.task}`,
        group,
        icon: FileDiff,
        hint: claim.state,
        run: () => showClaim(claim),
      })),
}
