import { tomlEntries } from '../engine/flock-file.ts'
import type { Gene } from './genome.ts'

function valueOf({ key, value }: Gene): string {
  if (key === 'apart') return `[${value.map((name) => JSON.stringify(name)).join(', ')}]`
  if (key === 'half_life') return value % 1000 === 0 ? `"${value / 1000}s"` : `"${value}ms"`
  return String(value)
}

function setGene(text: string, gene: Gene): string {
  const newline = text.includes('\r\n') ? '\r\n' : '\n'
  const table = gene.task === undefined ? ['flock'] : ['task', gene.task]
  const splice = (from: number, to: number, inserted: string) =>
    text.slice(0, from) + inserted + text.slice(to)
  const within = tomlEntries(text).filter(({ path }) => table.every((key, index) => path[index] === key))
  const siblings = within.flatMap(({ path, node }) =>
    node.type === 'TOMLKeyValue' && path.length === table.length + 1 ? { path, node } : [],
  )
  const existing = siblings.find(({ path }) => path.at(-1) === gene.key)
  if (existing) return splice(...existing.node.value.range, valueOf(gene))

  const line = `${gene.key} = ${valueOf(gene)}`
  const after = siblings.at(-1)?.node ?? within.find(({ path }) => path.length === table.length)?.node
  if (!after) return `${text.trimEnd()}${newline}${newline}[flock]${newline}${line}${newline}`
  const endOfLine = (from: number) => from + text.slice(from).search(/\r?\n|$/)
  if (after.type === 'TOMLTable')
    return splice(endOfLine(after.key.range[1]), endOfLine(after.key.range[1]), newline + line)
  if (siblings.length === 0) return splice(...after.value.range, `{ ${line} }`)
  // With dotted keys, the new one repeats the path of its neighbour.
  const dotted = text.slice(after.key.range[0], after.key.keys.at(-1)?.range[0])
  const end = after.range[1]
  if (after.parent.type === 'TOMLInlineTable') return splice(end, end, `, ${dotted}${line}`)
  const indent = text.slice(after.range[0] - after.loc.start.column, after.range[0])
  return splice(endOfLine(end), endOfLine(end), `${newline}${indent}${dotted}${line}`)
}

/** Writes genes into the text of a flock file, and leaves every other byte, comments included, as it was. */
export function editFlockFile(text: string, genes: Gene[]): string {
  return genes.reduce(setGene, text)
}
