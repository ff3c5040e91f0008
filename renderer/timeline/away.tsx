import { CircleAlert, CircleCheck, CircleHelp, Coffee } from 'lucide-react'
import { useState } from 'react'
import { count } from '../../core/api/count.ts'
import type { Digest, Happening } from '../../core/api/recordings.ts'
import { CommandButton } from '../commands/command-button.tsx'
import { showClaim } from '../commitments/claim-page.tsx'
import { LineCounts } from '../diff/line-counts.tsx'
import { useAnswer } from '../host/answer.ts'
import { rowOf, useRow, useRows } from '../host/view.ts'
import { goTo } from '../needs-you/queue.ts'
import { StateIcon, type Standing } from '../panes/pane-state.tsx'
import { markAbsenceRead, useAbsence } from '../shell/absence.ts'
import { showPage } from '../shell/navigation.ts'
import { moveAmongRows } from '../ui/arrow-keys.ts'
import { Button } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { attempt } from '../ui/toasts.tsx'
import { WithCode } from '../ui/with-code.tsx'
import awayStyles from './away.module.css'
import { lengthName, momentName } from './moments.ts'
import styles from './replay.module.css'
import { replayMoment } from './replay.ts'

export const AWAY = 'While you were away'
/** Each diff is a call to git, so only the latest rows get one. */
const MAX_DIFF_ROWS = 50
const HOUR = 3_600_000
const SPANS = {
  'The last hour': HOUR,
  'The last 8 hours': 8 * HOUR,
  'The last day': 24 * HOUR,
  'The last week': 168 * HOUR,
}

/** The size of a claim's diff, which opens that diff. */
function DiffButton({ claim: id }: { claim: string }) {
  const claim = useRow('claims', id)
  const total = useAnswer('diff.claim', { claim: id }).value?.total
  if (!total) return null
  return (
    <Button
      small
      variant="ghost"
      title="Show the diff"
      disabled={!claim}
      onClick={() => claim && showClaim(claim)}
    >
      {count(total.files, 'file')} <LineCounts {...total} />
    </Button>
  )
}

interface ListProps {
  title: string
  standing: Pick<Standing, 'icon' | 'tone'>
  happenings: Happening[]
  showsDiffs?: boolean
  open(happening: Happening): void
}

function List({ title, standing, happenings, showsDiffs, open }: ListProps) {
  if (happenings.length === 0) return null
  return (
    <section className={sheet.section} aria-label={title}>
      <h3>{title}</h3>
      <ul className={`${styles.rows} ${awayStyles.happenings}`}>
        {happenings.map((happening, index) => (
          <li key={index}>
            <button type="button" data-row onClick={() => open(happening)}>
              <StateIcon standing={standing} />
              <b className="truncate">{happening.title}</b>
              <span className="truncate" title={happening.detail}>
                <WithCode text={happening.detail} />
              </span>
              <time>{momentName(happening.at)}</time>
            </button>
            {showsDiffs && happening.claim && index >= happenings.length - MAX_DIFF_ROWS && (
              <div>
                <DiffButton claim={happening.claim} />
              </div>
            )}
          </li>
        ))}
      </ul>
    </section>
  )
}

function Blocked({ blocked }: Pick<Digest, 'blocked'>) {
  if (!blocked[0]) return null
  const longest = blocked[0].ms
  return (
    <section className={sheet.section} aria-label="Time spent blocked">
      <h3>Time spent blocked</h3>
      <ul className={styles.rows}>
        {blocked.map(({ pane, name, ms, first_at }) => (
          <li key={pane}>
            <button type="button" data-row onClick={() => replayMoment(first_at, { pane })}>
              <StateIcon standing={{ icon: CircleHelp, tone: 'amber' }} />
              <b className="truncate">{name}</b>
              <span>
                <i style={{ width: `${(100 * ms) / longest}%` }} />
              </span>
              <time>{lengthName(ms)}</time>
            </button>
          </li>
        ))}
      </ul>
    </section>
  )
}

const replay = ({ at, pane }: Happening) => replayMoment(at, { pane: pane ?? undefined })

function reveal({ need }: Happening): void {
  const item = rowOf('attention', need)
  if (item) void attempt(goTo(item))
}

function AwayPage() {
  const [choices] = useState(() => {
    const { since } = useAbsence.getState()
    const spans = Object.entries(SPANS).map(([label, ms]) => ({ label, since: Date.now() - ms }))
    return [...(since ? [{ label: `Since you left, at ${momentName(since)}`, since }] : []), ...spans]
  })
  const [since, setSince] = useState(choices[0]!.since)
  const [items, tasks] = [useRows('attention'), useRows('tasks')]
  const freshness = JSON.stringify([items, tasks.map(({ state }) => state)])
  const { value: digest, problem } = useAnswer('replay.digest', { since }, freshness)
  const quiet = digest && [digest.waiting, digest.failed, digest.finished, digest.blocked].flat().length === 0
  return (
    <div className={sheet.sections} onKeyDownCapture={moveAmongRows}>
      <div className={sheet.row}>
        <select aria-label="Since" value={since} onChange={(event) => setSince(Number(event.target.value))}>
          {choices.map((choice) => (
            <option key={choice.label} value={choice.since}>
              {choice.label}
            </option>
          ))}
        </select>
        {digest && !quiet && (
          <span className={sheet.small}>
            {digest.finished.length} finished, {digest.failed.length} failed, {digest.waiting.length} waiting
            for you
          </span>
        )}
      </div>
      {problem && <Notice>{problem}</Notice>}
      {quiet && (
        <EmptyState icon={Coffee} title="Nothing happened">
          No work finished or failed in this time, and nothing waits for you.
        </EmptyState>
      )}
      {digest && (
        <>
          <List
            title="Waiting for you"
            standing={{ icon: CircleHelp, tone: 'amber' }}
            happenings={digest.waiting}
            open={reveal}
          />
          <List
            title="Failed"
            standing={{ icon: CircleAlert, tone: 'red' }}
            happenings={digest.failed}
            open={replay}
          />
          <List
            title="Finished"
            standing={{ icon: CircleCheck, tone: 'green' }}
            happenings={digest.finished}
            showsDiffs
            open={replay}
          />
          <Blocked blocked={digest.blocked} />
        </>
      )}
    </div>
  )
}

export function showAway(): void {
  markAbsenceRead()
  showPage(AWAY, <AwayPage key={useAbsence.getState().since} />)
}

/** It spells itself out after an absence, until it has been opened. */
export function AwayButton() {
  if (!useAbsence((absence) => absence.unseen)) return <CommandButton command="away.open" />
  return (
    <Button small icon={Coffee} onClick={showAway}>
      {AWAY}
    </Button>
  )
}
