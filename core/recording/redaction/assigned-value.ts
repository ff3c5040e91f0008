import {
  findWrappedWord,
  getIndent,
  readLine,
  readNextLine,
  sliceRange,
  type Line,
  type Range,
} from './text-lines.ts'

/** A secret's name and its operator, as found in a line of output. */
export interface Assignment {
  line: Line
  /** The text of the line before the name, truncated at its start. */
  prefix: string
  /** The quote before the name, if it also encloses the value, as in `-e "PASSWORD=a b"`. */
  enclosingQuote: string | undefined
  /** `shell` is `NAME=value` or `--name value`, `mapping` is `name: value`, `source` is `name = value`. */
  syntax: 'shell' | 'mapping' | 'source'
  /** The index after the operator and its trailing spaces. */
  valueStart: number
}

export interface AssignedValue {
  /** One range for each line of the value. */
  ranges: Range[]
  isQuoted: boolean
}

/** A string literal's prefix (Python, Rust, C#, bash), and its delimiter, which is escaped in nested JSON. */
const OPENING_QUOTE = /(?:[bfru]{1,2}#{0,3}|[@$L])?("""|'''|\\{0,7}["'`])/y
const AFTER_MULTILINE_STRING = /^[,;)\]]*(?: +#.*)?$/
const BLOCK_START = /^(?:[|>][-+\d]{0,2}|[([\\])(?: +#.*)?$/
const HEREDOC_START = /^(?:\$\(cat )?<<[-~<]?["']?(\w+)["']?$/
const NESTED_KEY = /^(?:- +)?["']?[\w.-]+["']?:(?: |$)|^(?:#|\/\/)/
/** Indentation, list and diff markers, line numbers, and the prefixes of grep and of multiplexed logs. */
const LINE_PREFIX = /^(?:\S+ +\| |\S+:\d+:|\S+:(?=\S|$))?[\s\d:#>+\-\u2190-\u25ff]*$/
const BLOCK_HEADER = /^[\s\d:+-]*(?:if|elif|while|for|with|except|class|def|case|match) /
const DECLARATION = /\b(?:const|let|var|val|final|static|String|string|self\.|this\.)\s*$/
/** A word after an assignment that begins the rest of a shell command. */
export const SHELL_CONTINUATION =
  /^(?:[-#&|;<>\\~]|\.{0,2}\/|\w+=|(?:npm|npx|pnpm|yarn|bun|node|python3?|uv|cargo|go|make|docker|git|gh|curl|psql|mysql|sh|bash|sudo|env)$)/
const SHELL_WORD = /(?:\\.|"[^"]{0,200}"(?![,}\]])|'[^']{0,200}'|\$\([^)]{0,200}\)|[^ \t])*/y
const NON_VALUE =
  /^(?:null|nil|none|undefined|true|false|string|str|number|boolean|bool|int|~|\{\}?|\[\]|\*+)(?:[,;)]+(?: |$)|$)/i
/** A call or a property with no literal in it, which reads a secret and does not spell one. */
const REFERENCE = /^(?:await |new )?[A-Za-z_$]+(?:\??\.[A-Za-z_$]|\()[\w$.,;!?()[\] ]*$/
const KEYWORD_ARGUMENT = /^(?:True|False|None)[,)]*$/
/** The most lines of a string or here-document whose end has to be searched for. */
const MAX_VALUE_LINES = 200

/** Long, and with a digit: a generated credential, which holds no spaces. */
const isGenerated = (word: string) => word.length >= 8 && /\d/.test(word)

/** The index of the first unescaped `quote` from `start`, or `end`. */
function findClosingQuote(text: string, start: number, end: number, quote: string): number {
  const isEscapedQuote = quote.startsWith('\\')
  let escapedIndex = end
  for (let index = start; index < end; index++) {
    if (text.startsWith(quote, index)) return index
    if (text[index] !== '\\') continue
    // In the shell's single quotes a backslash escapes nothing.
    if (quote === "'" && text[index + 1] === "'") escapedIndex = index + 1
    // One level down, an escaped backslash comes before an escaped quote.
    const isNestedEscape = isEscapedQuote && text.startsWith(`\\\\${quote}`, index)
    index += isNestedEscape ? quote.length + 1 : 1
  }
  return escapedIndex
}

/** The lines after `line` up to the one that closes a string, if one plausibly does. */
function readRestOfString(text: string, line: Line, quote: string): Range[] {
  const ranges: Range[] = []
  for (let next = readNextLine(text, line); next; next = readNextLine(text, next)) {
    const { start, end } = next.content
    const closing = findClosingQuote(text, start, end, quote)
    if (ranges.push({ start, end: closing }) > MAX_VALUE_LINES) break
    if (closing === end) continue
    const opensAnother = /[=:(] ?$/.test(text.slice(Math.max(start, closing - 2), closing))
    const endsLine = AFTER_MULTILINE_STRING.test(text.slice(closing + quote.length, end))
    const isBase64 = text[closing - 1] === '=' && !/^(?:export )?[A-Z_]+=$/.test(text.slice(start, closing))
    return quote.length === 3 || (endsLine && (!opensAnother || isBase64)) ? ranges : []
  }
  return []
}

function readShellWordEnd(text: string, start: number, line: Line): number {
  let end = start
  // The pattern's backtracking stack grows with its input, so a long word is read in parts.
  for (let length = 1; length > 0 && end < line.content.end; end += length) {
    SHELL_WORD.lastIndex = 0
    length = SHELL_WORD.exec(text.slice(end, Math.min(line.content.end, end + 4096)))?.[0].length ?? 0
  }
  return end
}

function readQuotedValue(text: string, { line, syntax }: Assignment, start: number, quote: string): Range[] {
  const lineEnd = line.content.end
  let end = findClosingQuote(text, start, lineEnd, quote)
  if (end === lineEnd) {
    const rest = readRestOfString(text, line, quote)
    return [{ start, end }, ...rest]
  }
  // YAML and SQL double a quote to escape it, and source code concatenates literals.
  for (;;) {
    const after = end + quote.length
    const joint = /^(?: ?[+.] ?| ?)/.exec(text.slice(after, after + 3))?.[0] ?? ''
    const isJoined = text.startsWith(quote, after + joint.length) && (joint === '' || syntax === 'source')
    const next = isJoined
      ? findClosingQuote(text, after + joint.length + quote.length, lineEnd, quote)
      : lineEnd
    if (next === lineEnd) break
    end = next
  }
  const after = end + quote.length
  const continuesWord = syntax === 'shell' && after < lineEnd && /[^\s,;&|)\]}>/]/.test(text.charAt(after))
  return [{ start, end: continuesWord ? readShellWordEnd(text, after, line) : end }]
}

/** The lines after `line` that are indented further than the name: a YAML block, or a wrapped expression. */
function readIndentedBlock(text: string, { line, prefix }: Assignment): Range[] {
  const ranges: Range[] = []
  const indent = getIndent(line) + (/- +$/.exec(prefix)?.[0].length ?? 0)
  for (let next = readNextLine(text, line); next; next = readNextLine(text, next)) {
    const isBlank = next.content.start === next.content.end
    if (!isBlank && getIndent(next) <= indent) break
    if (!isBlank) ranges.push(next.content)
  }
  return ranges
}

function readHeredoc(text: string, line: Line, delimiter: string): Range[] {
  const ranges: Range[] = []
  for (let next = readNextLine(text, line); next; next = readNextLine(text, next)) {
    if (sliceRange(text, next.content).replace(/;$/, '') === delimiter) return ranges
    if (ranges.push(next.content) > MAX_VALUE_LINES) break
  }
  return []
}

function readValueOnNextLine(text: string, assignment: Assignment): Range[] {
  const { line, prefix, syntax } = assignment
  const next = readNextLine(text, line)
  const content = next ? sliceRange(text, next.content) : ''
  if (!next || content === '' || syntax === 'shell' || NESTED_KEY.test(content)) return []
  // A colon also ends a prompt, a `case` or the header of a Python block, none of which starts with the name.
  const isKey = LINE_PREFIX.test(prefix) || /[{,] *$/.test(prefix)
  const expectsValue =
    syntax === 'source' || isKey || (/^(?:["'`]|[^\s(]+$)/.test(content) && !BLOCK_HEADER.test(prefix))
  if (expectsValue && getIndent(next) > getIndent(line)) return readIndentedBlock(text, assignment)
  // A program that wraps at spaces moves a long value to a row of its own.
  const wasWrapped = getIndent(next) > 0 && /^[^\s=]{16,}=*$/.test(content) && isGenerated(content)
  return wasWrapped ? [next.content] : []
}

/** `NAME=a b` is one value in a dotenv file or the output of `env`, and a value and a command in a shell. */
function readDotenvValueEnd(text: string, { line, valueStart }: Assignment, wordEnd: number): number {
  const [, nextWord] = /^[ \t]+(\S+)/.exec(text.slice(wordEnd, line.content.end)) ?? []
  if (nextWord === undefined || SHELL_CONTINUATION.test(nextWord)) return wordEnd
  const word = text.slice(valueStart, wordEnd)
  if (word.endsWith(';') || (isGenerated(word) && !/\d/.test(nextWord))) return wordEnd
  return findEnd(text, wordEnd, line, /[ \t](?:#|&&|\|\|)/)
}

function findEnd(text: string, start: number, { content }: Line, terminator: RegExp): number {
  // Searching a growing window keeps a long line with many short values linear.
  for (let length = 256; ; length *= 4) {
    const end = Math.min(content.end, start + length)
    const index = text.slice(start, end).search(terminator)
    if (index >= 0 || end === content.end) return index < 0 ? end : start + index
  }
}

function readUnquotedValueEnd(text: string, assignment: Assignment): number {
  const { line, prefix, syntax, enclosingQuote, valueStart: start } = assignment
  if (enclosingQuote) return findClosingQuote(text, start, line.content.end, enclosingQuote)
  const startsLine = LINE_PREFIX.test(prefix)
  if (syntax === 'shell') {
    if (/\S[?&]$/.test(prefix)) return findEnd(text, start, line, /[\s&"'<>]/)
    if (/\w=[^\s;]*;$/.test(prefix)) return findEnd(text, start, line, /[\s;"']/)
    const wordEnd = readShellWordEnd(text, start, line)
    const end = startsLine ? readDotenvValueEnd(text, assignment, wordEnd) : wordEnd
    if (startsLine && end === line.content.end) return end
    const closing = /(?:["'][,}\]]*|[;,]|\)[;,]?)$/.exec(text.slice(Math.max(start + 1, end - 8), end))?.[0]
    const isArgument = closing?.startsWith(';') || /[("',]/.test(prefix)
    return closing && isArgument ? end - closing.length : end
  }
  if (text[start] === '[') return Math.min(line.content.end, findEnd(text, start, line, /\][\s,;}]/) + 1)
  if (startsLine || DECLARATION.test(prefix))
    return findEnd(text, start, line, syntax === 'mapping' ? /[ \t]#/ : /[ \t](?:#|\/\/)/)
  if (/[{,] *$/.test(prefix)) return findEnd(text, start, line, /,[ "']|\}(?:[\s,;)\]}]|$)/)
  return readShellWordEnd(text, start, line)
}

/** Whether an unquoted `value` is a keyword, a type or code. */
function isNonValue(value: string, { prefix, syntax }: Assignment): boolean {
  if (syntax === 'shell') return KEYWORD_ARGUMENT.test(value)
  const isReference = syntax === 'source' && DECLARATION.test(prefix) && REFERENCE.test(value)
  return isReference || NON_VALUE.test(value)
}

/** Adds the rows onto which a program wrapped the last word of `ranges`. */
function addWrappedRows(text: string, ranges: Range[], line: Line, widths: ReadonlySet<number>): Range[] {
  for (let row = line; ranges.at(-1)?.end === row.content.end;) {
    const wrapped = findWrappedWord(text, row, widths)
    if (!wrapped) break
    row = wrapped.line
    ranges.push({ start: row.content.start, end: wrapped.end })
  }
  return ranges
}

/** The extent of the value of an assignment. `widths` are the terminal's, in columns. */
export function readAssignedValue(
  text: string,
  assignment: Assignment,
  widths: ReadonlySet<number>,
): AssignedValue {
  const { line, syntax, enclosingQuote, valueStart: start } = assignment
  if (start >= line.content.end) return { ranges: readValueOnNextLine(text, assignment), isQuoted: false }

  OPENING_QUOTE.lastIndex = start
  const [opening, quote] = OPENING_QUOTE.exec(text) ?? []
  if (opening && quote && quote !== enclosingQuote) {
    const ranges = readQuotedValue(text, assignment, start + opening.length, quote)
    return { ranges: addWrappedRows(text, ranges, line, widths), isQuoted: true }
  }

  const rest = text.slice(start, Math.min(line.content.end, start + 100))
  const delimiter = HEREDOC_START.exec(rest)?.[1]
  let block: Range[] = []
  if (delimiter) block = readHeredoc(text, line, delimiter)
  else if (BLOCK_START.test(rest)) block = readIndentedBlock(text, assignment)
  if (block.length > 0) return { ranges: block, isQuoted: false }

  let end = readUnquotedValueEnd(text, assignment)
  while (end > start && /[ \t]/.test(text.charAt(end - 1))) end--
  if (isNonValue(text.slice(start, end), assignment)) return { ranges: [], isQuoted: false }
  const ranges = [{ start, end }]
  // A shell continues a line after a backslash.
  for (let row = line; syntax === 'shell' && ranges.at(-1)?.end === row.end && text[row.end - 1] === '\\';) {
    if (text[row.end] !== '\n') break
    row = readLine(text, row.end + 1)
    ranges.push({ start: row.start, end: readShellWordEnd(text, row.start, row) })
  }
  return { ranges: addWrappedRows(text, ranges, line, widths), isQuoted: false }
}
