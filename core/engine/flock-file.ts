import { parseTOML, type AST } from 'toml-eslint-parser'
import { Refusal } from '../api/refusal.ts'
import { parseToml, plainLines } from '../api/toml.ts'
import { readFlock, type Flock } from './flock-definition.ts'
import { FlockFault } from './flock-rules.ts'

/** Finding a line takes some hundred times the file's size in memory. A fault names its task and key too. */
const MAX_PLACED_LENGTH = 256 * 1024

export interface TomlEntry {
  path: (string | number)[]
  node: AST.TOMLTable | AST.TOMLKeyValue
}

/** Every table and key of a TOML text, with its place in the text. */
export function tomlEntries(text: string): TomlEntry[] {
  const entries = (nodes: TomlEntry['node'][], above: TomlEntry['path']): TomlEntry[] =>
    nodes.flatMap((node) => {
      if (node.type === 'TOMLTable')
        return [{ path: node.resolvedKey, node }, ...entries(node.body, node.resolvedKey)]
      const path = [...above, ...node.key.keys.map((key) => (key.type === 'TOMLBare' ? key.name : key.value))]
      return [
        { path, node },
        ...(node.value.type === 'TOMLInlineTable' ? entries(node.value.body, path) : []),
      ]
    })
  return entries(parseTOML(text).body[0].body, [])
}

/** The first line that sets a key or, failing that, the table which should have. */
function lineOf(text: string, path: PropertyKey[]): number {
  const entries = tomlEntries(text)
  for (let length = path.length; length > 0; length--) {
    const found = entries.find((entry) =>
      path.slice(0, length).every((key, index) => key === entry.path[index]),
    )
    if (found) return found.node.loc.start.line
  }
  return 1
}

/**
 * Reads the text of a flock file. `check` may throw faults of its own, and every fault is refused with
 * `label` and its line.
 */
export function parseFlockFile(saved: string, label: string, check?: (flock: Flock) => void): Flock {
  const text = plainLines(saved)
  const written = parseToml(text, label)
  try {
    const flock = readFlock(written)
    check?.(flock)
    return flock
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    const placed = error instanceof FlockFault && text.length <= MAX_PLACED_LENGTH
    throw new Refusal(`${label}${placed ? `:${lineOf(text, error.path)}` : ''}: ${error.message}`)
  }
}
