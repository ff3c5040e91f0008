import { common, createLowlight } from 'lowlight'
import type { Hunk, Line } from './patch.ts'

/** Lines are coloured a block at a time, as they come into view. A comment longer than this can lose its colour. */
const BLOCK_LINES = 200
/** A block with more text than this, such as minified code, stays plain. */
const MAX_BLOCK_LENGTH = 40_000

export type Token = { text: string; scope?: string; changed?: boolean }

const lowlight = createLowlight(common)
const coloured = new WeakMap<Line, Token[]>()
type Node = ReturnType<typeof lowlight.highlight>['children'][number]

function* leaves(nodes: Node[], scope?: string): Generator<Token> {
  for (const node of nodes) {
    if (node.type === 'text') yield { text: node.value, scope }
    if (node.type !== 'element') continue
    const [name] = node.properties.className as string[]
    yield* leaves(node.children, name?.replace('hljs-', ''))
  }
}

function colour(lines: Line[], language: string): void {
  const text = lines.map((line) => line.text).join('\n')
  const plain = text.length > MAX_BLOCK_LENGTH || !lowlight.registered(language)
  const tokens: Token[][] = [[]]
  for (const token of plain ? [{ text }] : leaves(lowlight.highlight(language, text).children)) {
    token.text.split('\n').forEach((part, index) => {
      if (index > 0) tokens.push([])
      if (part) tokens.at(-1)!.push({ ...token, text: part })
    })
  }
  lines.forEach((line, index) => coloured.set(line, splitAtChange(tokens[index] ?? [], line)))
}

function splitAtChange(tokens: Token[], { changed }: Line): Token[] {
  if (!changed) return tokens
  let offset = 0
  return tokens.flatMap(({ text, scope }) => {
    const [start, end] = changed.map((edge) => Math.max(0, edge - offset))
    offset += text.length
    return [
      { text: text.slice(0, start), scope },
      { text: text.slice(start, end), scope, changed: true },
      { text: text.slice(end), scope },
    ].filter((token) => token.text)
  })
}

/** The tokens of one line of a hunk. The old side and the new are each read as the program that they are. */
export function tokensOf(path: string, hunk: Hunk, index: number): Token[] {
  const line = hunk.lines[index]!
  if (!coloured.has(line)) {
    const first = index - (index % BLOCK_LINES)
    const block = hunk.lines.slice(first, first + BLOCK_LINES)
    const language = path.split(/[./]/).at(-1)!
    for (const other of ['added', 'removed']) {
      colour(
        block.filter(({ kind }) => kind !== other),
        language,
      )
    }
  }
  return coloured.get(line)!
}
