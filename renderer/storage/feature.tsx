import { ArrowDown, Ellipsis, HardDrive, Trash2, Upload } from 'lucide-react'
import { useReducer, useState } from 'react'
import { formatBytes } from '../../core/api/bytes.ts'
import { count } from '../../core/api/count.ts'
import type { Recording } from '../../core/api/recordings.ts'
import { useAnswer } from '../host/answer.ts'
import type { Feature } from '../shell/feature.ts'
import { showPage } from '../shell/navigation.ts'
import { lengthName, momentName } from '../timeline/moments.ts'
import { replayMoment } from '../timeline/replay.ts'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { Menu, type MenuItem } from '../ui/menu.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { openImportDialog } from './import-dialog.tsx'
import { deleteItem, exportItems, prune, switchItem } from './recording-actions.ts'
import styles from './storage.module.css'

const TITLE = 'Recordings and storage'
const PAGE = 100
const DAY_MS = 24 * 3_600_000
const AGES_IN_DAYS = [90, 30, 7, 1]

/** Each column's heading, and the number by which it sorts, greatest first. */
const SORT_KEYS = {
  Started: ({ started_at }: Recording) => started_at,
  Length: ({ started_at, ended_at }: Recording) => ended_at - started_at,
  Output: ({ output_bytes }: Recording) => output_bytes,
  Stored: ({ stored_bytes }: Recording) => stored_bytes,
}
type SortColumn = keyof typeof SORT_KEYS

type Refreshing = (item: MenuItem) => MenuItem

function Row({ recording, refreshing }: { recording: Recording; refreshing: Refreshing }) {
  const { id, name, run, live, recorded, gaps, started_at, ended_at } = recording
  return (
    <tr>
      <th scope="row">
        <div>
          <button
            type="button"
            className="truncate"
            title="Replay"
            onClick={() => replayMoment(ended_at, { pane: id })}
          >
            {name}
          </button>
          {live && <Badge tone={recorded ? 'green' : 'neutral'}>{recorded ? 'Live' : 'Off'}</Badge>}
          {recorded && gaps.length > 0 && <Badge tone="amber">{count(gaps.length, 'gap')}</Badge>}
          {run && <small>{run}</small>}
        </div>
      </th>
      <td>{momentName(started_at)}</td>
      <td>{lengthName(ended_at - started_at)}</td>
      <td>{formatBytes(recording.output_bytes)}</td>
      <td>{formatBytes(recording.stored_bytes)}</td>
      <td>
        <Menu
          items={[
            ...exportItems(recording),
            live && refreshing(switchItem(id, recorded)),
            'separator',
            refreshing(deleteItem('Delete…', () => prune({ pane: id }))),
            run !== null && refreshing(deleteItem('Delete all of its run…', () => prune({ run }))),
          ]}
        >
          <IconButton icon={Ellipsis} label={`Actions for ${name}`} />
        </Menu>
      </td>
    </tr>
  )
}

function StoragePage() {
  const [version, refresh] = useReducer((last: number) => last + 1, 0)
  const [shown, setShown] = useState(PAGE)
  const [sortColumn, setSortColumn] = useState<SortColumn>('Stored')
  const { value, problem } = useAnswer('recording.list', {}, version)
  const refreshing: Refreshing = (item) => ({
    ...item,
    run: () => Promise.resolve(item.run()).finally(refresh),
  })
  const ages = AGES_IN_DAYS.map((days) =>
    refreshing(
      deleteItem(`Older than ${count(days, 'day')}…`, () => prune({ older_than_ms: days * DAY_MS })),
    ),
  )
  if (!value) return problem && <Notice>{problem}</Notice>
  const getSortKey = SORT_KEYS[sortColumn]
  const recordings = value.recordings.toSorted(
    (a, b) => getSortKey(b) - getSortKey(a) || b.started_at - a.started_at,
  )
  const output = recordings.reduce((sum, { output_bytes }) => sum + output_bytes, 0)
  return (
    <div className={sheet.sections}>
      <div className={sheet.row}>
        <p className={sheet.grow}>
          <b>{formatBytes(value.disk_bytes)} on disk</b>{' '}
          <span className="muted">
            for {formatBytes(output)} of output from {count(recordings.length, 'pane')}, index included
          </span>
        </p>
        <Button small icon={Upload} onClick={openImportDialog}>
          Import…
        </Button>
        <Menu items={ages}>
          <Button small icon={Trash2}>
            Prune
          </Button>
        </Menu>
      </div>
      {value.paused && (
        <Notice>Recording has paused: {value.paused}. Panes go on, and the gap is marked.</Notice>
      )}
      {recordings.length === 0 ? (
        <EmptyState icon={HardDrive} title="No recordings yet">
          Every pane is recorded from its start, and nothing is deleted unless you ask.
        </EmptyState>
      ) : (
        <table className={`${sheet.table} ${styles.table}`}>
          <thead>
            <tr>
              <th>Pane</th>
              {(Object.keys(SORT_KEYS) as SortColumn[]).map((column) => (
                <th key={column} aria-sort={column === sortColumn ? 'descending' : undefined}>
                  <button type="button" title="Sort by this column" onClick={() => setSortColumn(column)}>
                    {column}
                    {column === sortColumn && <ArrowDown aria-hidden />}
                  </button>
                </th>
              ))}
              <th aria-label="Actions" />
            </tr>
          </thead>
          <tbody>
            {recordings.slice(0, shown).map((recording) => (
              <Row key={recording.id} recording={recording} refreshing={refreshing} />
            ))}
          </tbody>
        </table>
      )}
      {recordings.length > shown && (
        <Button onClick={() => setShown(shown + PAGE)}>Show more recordings</Button>
      )}
    </div>
  )
}

export const storageFeature: Feature = {
  commands: [
    {
      id: 'storage.open',
      title: TITLE,
      group: 'History',
      icon: HardDrive,
      run: () => showPage(TITLE, <StoragePage />),
    },
    {
      id: 'storage.import',
      title: 'Import an asciicast…',
      group: 'History',
      icon: Upload,
      run: openImportDialog,
    },
  ],
}
