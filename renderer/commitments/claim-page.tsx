import { Ellipsis, History } from 'lucide-react'
import { useMemo, useState } from 'react'
import type { Claim } from '../../core/api/claims.ts'
import { count } from '../../core/api/count.ts'
import { DiffView } from '../diff/diff-view.tsx'
import { LineCounts } from '../diff/line-counts.tsx'
import { getAnchorKey, type LineAnchor } from '../diff/rows.ts'
import { useAnswer } from '../host/answer.ts'
import { useReplaying, useRow } from '../host/view.ts'
import { BranchBar } from '../runs/branch-bar.tsx'
import { worktreeItems } from '../runs/task-actions.ts'
import { showMomentPage } from '../timeline/moment-page.tsx'
import { replayClaim } from '../timeline/replay.ts'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { Menu } from '../ui/menu.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { Tabs } from '../ui/tabs.tsx'
import { attempt } from '../ui/toasts.tsx'
import { WithCode } from '../ui/with-code.tsx'
import { ChecksTab } from './checks.tsx'
import { CLAIM_ACTIONS, ClaimButton, currentChecks, isUndecided, rerun } from './claim-actions.tsx'
import { ClaimBadges, ClaimWarnings, headlineOf } from './claim-state.tsx'
import styles from './commitments.module.css'
import { CommitHere, DiscussionTab } from './discussion.tsx'
import { setDraftText, useLocatedDrafts, type LocatedDraft } from './draft-comments.ts'
import { DraftRow } from './draft-row.tsx'
import { markRead, useReading, versionSeen } from './reading.ts'
import { TraceTab } from './trace.tsx'

type Tab = 'Changes' | 'Checks' | 'Discussion' | 'Messages'
type Start = { tab?: Tab; path?: string }

const NO_DRAFTS: LocatedDraft[] = []

function CheckBadge({ claim }: { claim: Claim }) {
  const states = currentChecks(claim).flatMap(({ stage, state }) => (stage === 'base' ? [] : [state]))
  if (states.includes('failed')) return <Badge tone="red">failed</Badge>
  if (states.includes('running')) return <Badge tone="amber">running</Badge>
  return states.length > 0 && <Badge tone="green">passed</Badge>
}

/** It stays on the version that was opened. A newer one is shown, and can be approved, only when asked for. */
function ClaimSheet({ claim, start }: { claim: Claim; start: Start }) {
  const reading = useReading(claim)
  const { version, digest, summary, author } = versionSeen(claim, reading)
  const replaying = useReplaying()
  const task = useRow('tasks', claim.task_id)
  const branch = useRow('branches', claim.run)
  const [tab, setTab] = useState(start.tab ?? 'Changes')
  const [chosen, choose] = useState(start.path ? { version, since: 0 } : undefined)
  const since = (chosen?.version === version ? chosen.since : reading.previous) || undefined
  const whole = useAnswer('diff.claim', { claim: claim.id, version })
  const partial = useAnswer('diff.claim', since ? { claim: claim.id, version, since } : undefined)
  const shown = since ? partial : whole
  const located = useLocatedDrafts(claim, version)
  const drafts = isUndecided(claim) ? located : NO_DRAFTS
  const outdated = drafts.filter(({ location }) => location === null)
  const setComment = ({ path, line, side, quote }: LineAnchor, text: string) => {
    const anchor = { path, line, side }
    const existing = drafts.find(
      ({ location }) => location && getAnchorKey(location) === getAnchorKey(anchor),
    )
    setDraftText(claim, existing?.draft ?? { ...anchor, quote, version, text }, text)
  }
  const remarks = useMemo(() => {
    const sent = claim.critiques
      .filter((critique) => critique.version === version)
      .flatMap(({ comments, sender }) => comments.map((comment) => ({ ...comment, author: sender.name })))
    const unsent = drafts.flatMap(({ draft, location }) =>
      location ? { ...location, text: draft.text } : [],
    )
    return [...sent, ...unsent].filter(({ side }) => side === 'new' || !since)
  }, [claim.critiques, version, drafts, since])

  const range = tab === 'Changes' && (
    <>
      {drafts.length > 0 && <Badge tone="accent">{count(drafts.length, 'comment')} to send</Badge>}
      {shown.value && <LineCounts {...shown.value.total} />}
      {version > 1 && (
        <select
          className={styles.range}
          aria-label="Changes to show"
          value={since ?? 0}
          onChange={(event) => choose({ version, since: Number(event.target.value) })}
        >
          <option value={0}>All changes</option>
          {claim.versions.slice(0, version - 1).map((earlier) => (
            <option key={earlier.version} value={earlier.version}>
              Since version {earlier.version}
              {earlier.version === reading.previous && ', which you read'}
            </option>
          ))}
        </select>
      )}
    </>
  )
  const said = claim.votes.length + claim.critiques.length
  const more = task ? worktreeItems(task, branch) : []
  return (
    <div className={sheet.sheet} data-claim={claim.id}>
      <div className={sheet.head}>
        <div className={sheet.row}>
          <ClaimBadges claim={claim} />
          <strong className={`${sheet.grow} truncate`} title={summary}>
            {headlineOf(summary)}
          </strong>
          <span className={sheet.small}>
            {author.name}, version {version} <code title={digest}>{digest.slice(0, 7)}</code>
          </span>
          <IconButton
            icon={History}
            label="Replay the output that led to it"
            onClick={() => attempt(replayClaim(claim))}
          />
        </div>
        <p className="muted" role="status">
          <WithCode text={claim.why} />
        </p>
        {version !== claim.version && (
          <Notice
            tone="accent"
            role="alert"
            action={
              <Button small onClick={() => markRead(claim)}>
                Show what changed
              </Button>
            }
          >
            Version {claim.version} has arrived. You are reading version {version}.
          </Notice>
        )}
        <ClaimWarnings claim={claim} diff={whole.value} />
        {outdated.length > 0 && (
          <section className={styles.outdated} aria-label="Outdated comments">
            {outdated.map((one, index) => (
              <DraftRow key={index} claim={claim} {...one} />
            ))}
          </section>
        )}
        <div className={`${sheet.row} ${styles.keyed}`}>
          {CLAIM_ACTIONS.filter((action) => action !== rerun).map((action) => (
            <ClaimButton key={action.id} claim={claim} action={action} keyed />
          ))}
          <CommitHere claim={claim} />
          {claim.state === 'committed' && <BranchBar run={claim.run} />}
          {more.length > 0 && (
            <Menu items={more}>
              <IconButton icon={Ellipsis} label="More" />
            </Menu>
          )}
        </div>
      </div>
      <Tabs<Tab>
        label="Parts of the claim"
        tabs={[
          { name: 'Changes', badge: whole.value && <Badge>{whole.value.total.files}</Badge> },
          { name: 'Checks', badge: <CheckBadge claim={claim} /> },
          { name: 'Discussion', badge: said > 0 && <Badge>{said}</Badge> },
          {
            name: 'Messages',
            badge: claim.equivocations.length > 0 && <Badge tone="red">equivocation</Badge>,
          },
        ]}
        shown={tab}
        onShow={setTab}
        aside={range}
      >
        <div className={styles.changes} data-shown={tab === 'Changes'}>
          <DiffView
            key={`${version}/${since}`}
            answer={shown}
            empty={since ? `Nothing changed since version ${since}` : 'This claim changes no file'}
            path={start.path}
            remarks={remarks}
            onRemark={isUndecided(claim) && !replaying ? setComment : undefined}
            newSideOnly={since !== undefined}
          />
        </div>
        {tab === 'Checks' && <ChecksTab claim={claim} />}
        {tab === 'Discussion' && <DiscussionTab claim={claim} />}
        {tab === 'Messages' && <TraceTab claim={claim} />}
      </Tabs>
    </div>
  )
}

function ClaimPage({ id, start }: { id: string; start: Start }) {
  const claim = useRow('claims', id)
  return claim ? (
    <ClaimSheet claim={claim} start={start} />
  ) : (
    <EmptyState title={`There is no claim ${id} now`} />
  )
}

export function showClaim(claim: Claim, start: Start = {}): void {
  markRead(claim)
  const tab = start.tab ?? (claim.freeze?.cause === 'equivocation' && !start.path ? 'Messages' : 'Changes')
  showMomentPage(`Claim ${claim.id}: ${claim.task}`, <ClaimPage id={claim.id} start={{ ...start, tab }} />)
}
