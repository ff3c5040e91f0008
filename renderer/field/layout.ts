import type { Edge, Zone } from './zones.ts'

export type PlacedZone = Zone & { column: number; row: number }

/** Each zone is right of all that it rests on. Those that nothing joins come last, out of the lines' way. */
function layersOf(zones: Zone[], sources: Map<string, string[]>, targets: Map<string, string[]>): Zone[][] {
  const depths = new Map<string, number>()
  const depthOf = (id: string): number => {
    if (!depths.has(id)) {
      // Set first, so that a cycle ends.
      depths.set(id, 0)
      depths.set(id, Math.max(-1, ...sources.get(id)!.map(depthOf)) + 1)
    }
    return depths.get(id)!
  }
  const layers: Zone[][] = []
  const alone: Zone[] = []
  for (const zone of zones) {
    const next = targets.get(zone.id)!.map(depthOf)
    // A zone that rests on nothing stands just before its nearest dependant, which keeps its lines short.
    const depth = depthOf(zone.id) || Math.max(0, Math.min(...next) - 1)
    ;(depth === Infinity ? alone : (layers[depth] ??= [])).push(zone)
  }
  return [...layers, alone].filter((layer) => layer?.length)
}

/** Places zones on a grid of at most `height` rows. A taller layer takes more columns. */
export function placeZones(zones: Zone[], edges: Edge[], height: number): PlacedZone[] {
  const lists = () => new Map(zones.map(({ id }) => [id, [] as string[]]))
  const [sources, targets] = [lists(), lists()]
  for (const { from, to } of edges.filter(({ kind }) => kind !== 'overlap')) {
    sources.get(to)!.push(from)
    targets.get(from)!.push(to)
  }
  const layers = layersOf(zones, sources, targets)
  const rows = Math.min(height, Math.max(...layers.map(({ length }) => length)))
  const placed = new Map<string, PlacedZone>()
  let columns = 0
  for (const layer of layers) {
    // Level with its sources, so that few lines cross.
    const wanted = ({ id }: Zone) => {
      const levels = sources.get(id)!.flatMap((source) => placed.get(source)?.row ?? [])
      return levels.length > 0 ? levels.reduce((sum, level) => sum + level) / levels.length : rows
    }
    const margin = Math.max(0, rows - layer.length) / 2
    const ordered = layer.map((zone) => ({ zone, level: wanted(zone) })).sort((a, b) => a.level - b.level)
    ordered.forEach(({ zone }, at) => {
      placed.set(zone.id, { ...zone, column: columns + Math.floor(at / rows), row: margin + (at % rows) })
    })
    columns += Math.ceil(layer.length / rows)
  }
  return [...placed.values()]
}
