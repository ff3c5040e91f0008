import { Ban, Columns2, Pause, Play, Plus } from 'lucide-react'
import { count } from '../../core/api/count.ts'
import { listed } from '../../core/api/listed.ts'
import type { RunRow } from '../../core/api/runs.ts'
import { showRivals } from '../commitments/rivals-page.tsx'
import { call } from '../host/connection.ts'
import { replayAt } from '../host/view.ts'
import { confirm, openDialog } from '../ui/dialog.tsx'
import type { MenuItem } from '../ui/menu.tsx'
import { Meter } from '../ui/meter.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { findRunHold, resumeWithoutVariables } from './held-run.ts'
import { AddTask } from './run-dialogs.tsx'
import styles from './runs.module.css'
import { isUnfinished } from './task-state.tsx'

const OVERLAPS_SHOWN = 3
const FILES_NAMED = 3

async function cancel({ id, name }: RunRow): Promise<void> {
  const ask = {
    title: `Cancel ${name}?`,
    body: 'Its unfinished tasks are cancelled and their panes ended. What they have written stays.',
    action: 'Cancel the run',
    danger: true,
  }
  if (await confirm(ask)) await call('run.cancel', { run: id })
}

export function runItems(run: RunRow): MenuItem[] {
  const { id, state, contest } = run
  const compare = { label: 'Compare rivals', icon: Columns2, run: () => showRivals(id) }
  if (replayAt() !== undefined) return contest ? [compare] : []
  const hold = findRunHold(id)
  const items: (MenuItem | false)[] = [
    contest
      ? compare
      : !hold && { label: 'Add a task…', icon: Plus, run: () => openDialog(<AddTask run={id} />) },
    state === 'running' && { label: 'Pause', icon: Pause, run: () => call('run.pause', { run: id }) },
    hold !== undefined && {
      label: 'Resume without its variables…',
      icon: Play,
      run: () => resumeWithoutVariables(hold),
    },
    state === 'paused' &&
      !hold && { label: 'Resume', icon: Play, run: () => call('run.resume', { run: id }) },
    isUnfinished(run) && { label: 'Cancel run', icon: Ban, danger: true, run: () => cancel(run) },
  ]
  return items.filter((item) => item !== false)
}

export function Tokens({ run: { tokens, token_budget } }: { run: RunRow }) {
  if (token_budget === null) return tokens > 0 && <p className={sheet.small}>{count(tokens, 'token')}</p>
  const text = `${tokens.toLocaleString('en')} of ${count(token_budget, 'token')}`
  const tone = tokens >= token_budget ? 'red' : 'neutral'
  return (
    <p className={`${sheet.row} ${sheet.small} ${styles.tokens}`}>
      {text}
      <Meter label="Token budget" value={tokens} max={token_budget} text={text} tone={tone} />
    </p>
  )
}

export function Overlaps({ run: { id, overlaps }, most = OVERLAPS_SHOWN }: { run: RunRow; most?: number }) {
  const lines = overlaps.slice(0, most).map(({ tasks, files }) => {
    const names = tasks.map((task) => task.slice(id.length + 1))
    return `${names.join(' and ')} both change ${listed(files, FILES_NAMED)}.`
  })
  if (overlaps.length > most) lines.push(`And ${count(overlaps.length - most, 'more pair')}.`)
  return lines.length > 0 && <Notice role="status">{lines.join('\n')}</Notice>
}
