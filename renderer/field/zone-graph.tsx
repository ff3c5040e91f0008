import { count } from '../../core/api/count.ts'
import type { RunRow, TaskRow } from '../../core/api/runs.ts'
import { HERDR } from '../../core/engine/pheromone-field.ts'
import { rowOf } from '../host/view.ts'
import { mostInteresting, getTaskBadgeText, getTaskTone } from '../runs/task-state.tsx'
import styles from './field.module.css'
import { placeZones, type PlacedZone } from './layout.ts'
import { edgesOf, isPaneZone, paneZoneOf, zonesOf, type Edge, type Zone, type Zones } from './zones.ts'

/** How many zones are drawn. */
export const MOST_ZONES = { panel: 120, page: 600 }
const MAX_EDGES = 3000
const LETTER_PX = 6.3

/** A grid fills `width` with columns between `narrowest` and `widest`. With a `pill` height, its zones are named. */
const GRIDS = {
  page: { width: 700, narrowest: 112, widest: 170, rows: 10, pitch: 36, pill: 24, gap: 36 },
  panel: { width: 330, narrowest: 0, widest: 110, rows: 4, pitch: 22, pill: 18, gap: 16 },
  dots: { width: 316, narrowest: 0, widest: 48, rows: 6, pitch: 13, pill: 0, gap: 0 },
}
const MOST_NAMED_COLUMNS = 4

/** Nothing for a task's zone, which is drawn as its task if at all. */
export function nameOf(zone: string): string | undefined {
  const [first, second] = zone.split('/')
  if (rowOf('runs', first) && second) return undefined
  return (isPaneZone(zone) && rowOf('panes', second)?.name) || zone
}

export const allZones = (field: Zones, tasks: TaskRow[]) => zonesOf(field, tasks, nameOf)

/** Such as `command`: it holds only the `coordination` of its plugin's tasks, which the panel lists anyway. */
const isPluginZone = ({ task, signals }: Zone) =>
  !task && signals.length === 1 && signals[0]![0] === 'coordination'

/** Where there are too many, the strongest zones and the tasks that are under way, up to half of each. */
function zonesDrawn(field: Zones, tasks: TaskRow[], size: Size): Zone[] {
  const most = MOST_ZONES[size]
  const drawn = mostInteresting(tasks, Math.max(most / 2, most - allZones(field, []).length))
  const ofTasks = new Set(drawn.map(paneZoneOf))
  // Beside tasks, the panel has no room for panes. `herdr` is their sum.
  const crowded = size === 'panel' && tasks.length > 1
  const zones = allZones(field, drawn)
    .filter(({ id }) => !(crowded ? isPaneZone(id) : ofTasks.has(id)))
    .filter((zone) => size === 'page' || !isPluginZone(zone))
  const free = zones.filter(({ id, task }) => !task && id !== HERDR).sort((a, b) => a.glow - b.glow)
  const faintest = new Set(free.slice(0, Math.max(0, zones.length - most)))
  return zones.filter((zone) => !faintest.has(zone))
}

function arrange(zones: Zone[], edges: Edge[], grid: (typeof GRIDS)['page']) {
  const rows = grid === GRIDS.page ? Math.max(grid.rows, Math.ceil(1.5 * Math.sqrt(zones.length))) : grid.rows
  const placed = placeZones(zones, edges, rows)
  const extent = (axis: 'column' | 'row') => Math.max(...placed.map((zone) => zone[axis])) + 1
  const columns = extent('column')
  if (grid === GRIDS.panel && columns > MOST_NAMED_COLUMNS) return arrange(zones, edges, GRIDS.dots)
  const step = Math.max(grid.narrowest, Math.min(grid.widest, grid.width / columns))
  return { ...grid, placed, step, width: step * columns, height: grid.pitch * extent('row') }
}

function describe({ id, signals, task }: Zone): string {
  const readings = signals.map(([signal, strength]) => `${signal} ${strength.toFixed(2)}`)
  return [task ? `${id}: ${getTaskBadgeText(task)}` : id, ...readings].join('\n')
}

/** Drawn about its centre: a named pill, or with no `height` a dot. */
function ZoneMark({ zone, width, height }: { zone: Zone; width: number; height: number }) {
  const hollow = zone.task ? zone.task.state === 'pending' : zone.glow === 0
  const strength = zone.glow && 0.08 + 0.24 * zone.glow
  if (height === 0) {
    const radius = Math.min(3, width / 3)
    return (
      <>
        <circle className={styles.glow} r={2 * radius} fillOpacity={strength} />
        <circle className={styles.dot} r={radius} data-hollow={hollow} />
      </>
    )
  }
  const box = { x: -width / 2, y: -height / 2, width, height, rx: height / 2 }
  const letters = Math.floor((width - height) / LETTER_PX)
  return (
    <>
      <rect className={styles.pill} {...box} />
      <rect className={styles.glow} {...box} fillOpacity={strength} />
      <circle className={styles.dot} cx={box.x + box.rx} r={2.5} data-hollow={hollow} />
      <text x={box.x + box.rx + 6}>
        {zone.name.length > letters ? `${zone.name.slice(0, letters - 1)}…` : zone.name}
      </text>
    </>
  )
}

type Size = keyof typeof MOST_ZONES

interface ZoneGraphProps {
  field: Zones
  runs: RunRow[]
  tasks: TaskRow[]
  size: Size
  selected?: string
  onSelect(zone: string): void
  onPointedAt?(pointedAt: boolean): void
}

/** A picture for the eye and the pointer. The list of zones on the Field page says the same in words. */
export function ZoneGraph({ field, runs, tasks, size, selected, onSelect, onPointedAt }: ZoneGraphProps) {
  const zones = zonesDrawn(field, tasks, size)
  const edges = edgesOf(zones, runs)
  const { placed, step, pitch, pill, gap, width, height } = arrange(zones, edges, GRIDS[size])
  const byId = new Map(placed.map((zone) => [zone.id, zone]))
  const centre = ({ column, row }: PlacedZone) => ({ x: (column + 0.5) * step, y: (row + 0.5) * pitch })
  const reach = pill && (step - gap) / 2
  const curve = ({ from, to }: Edge) => {
    const [a, b] = [centre(byId.get(from)!), centre(byId.get(to)!)]
    const [left, right] = a.x <= b.x ? [a, b] : [b, a]
    // Two zones of one column are joined by a loop at their left.
    const [start, end] = [left.x + (a.x === b.x ? -reach : reach), right.x - reach]
    const bend = a.x === b.x ? start - 10 : (start + end) / 2
    return `M${start} ${left.y}C${bend} ${left.y} ${bend} ${right.y} ${end} ${right.y}`
  }
  const isLit = ({ kind, from, to }: Edge) =>
    kind === 'feeds' ? byId.get(from)!.glow > 0 : from === selected || to === selected
  return (
    <svg
      className={styles.graph}
      data-size={size}
      width={width}
      height={height}
      viewBox={`0 0 ${width} ${height}`}
      role="img"
      aria-label={`Graph of ${count(zones.length, 'zone')}, ${zones.filter(({ glow }) => glow > 0).length} lit`}
      onPointerEnter={() => onPointedAt?.(true)}
      onPointerLeave={() => onPointedAt?.(false)}
    >
      {edges.slice(-MAX_EDGES).map((edge) => (
        <path
          key={`${edge.kind} ${edge.from} ${edge.to}`}
          d={curve(edge)}
          data-kind={edge.kind}
          data-lit={isLit(edge)}
        />
      ))}
      {placed.map((zone) => (
        <g
          key={zone.id}
          transform={`translate(${centre(zone).x} ${centre(zone).y})`}
          data-zone={zone.id}
          data-tone={zone.task ? getTaskTone(zone.task) : zone.glow > 0 ? 'accent' : 'neutral'}
          data-selected={zone.id === selected}
          onClick={() => onSelect(zone.id)}
        >
          <title>{describe(zone)}</title>
          <ZoneMark zone={zone} width={step - gap} height={pill} />
        </g>
      ))}
    </svg>
  )
}
