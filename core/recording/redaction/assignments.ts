import {
  readAssignedValue,
  SHELL_CONTINUATION,
  type AssignedValue,
  type Assignment,
} from './assigned-value.ts'
import { readLineAt, type Line } from './text-lines.ts'

/** How a secret's name ends. A bare `key` is too common, so it needs a word before it or capitals. */
const NAME_END =
  /(?:pass(?:words?|wd|phrase)?|pwd|secret|token|key(?:_base)?|credentials?|_pat|_auth|authorization)(?:[_-]?(?:prod(?:uction)?|stag(?:e|ing)|dev(?:elopment)?|test|live|local|old|new|value|b(?:ase)?64))?(?=(?:_?\d{1,3})?(?![a-z\d_-]))(?:_?\d+)?/gi
/** These endings also name counts, paths and settings, so their value decides. */
const AMBIGUOUS_END = /^(?:pass(?!word|wd|phrase)|pwd|credential|passwords|_pat|_auth)/i
const SEPARATED_END = /[_-](?:pass|pwd)(?!words)/i
const WORD_BEFORE_PASS = /(?:^|[^a-z]|db|ssh|smtp|mail|admin|user|root)$/i
/** A path, a count, a flag, or a mode of `fetch`. */
const ORDINARY_VALUE =
  /^["']?(?:[/~]|\.{1,2}\/|[A-Z]:\\|(?:\d{1,3}|true|false|include|omit|same-origin)(?:[\s"',;)]|$))/i
/** A string, a list of strings, or a single word with a digit. */
const LITERAL_VALUE = /^(?:\[ ?)?\\?["'`]|^(?=\S*\d)[^\s(]+$/
const VALUE_PREVIEW_LENGTH = 100
/** Keys of data structures and of user interfaces. */
const LOOKUP_KEY = /(?:^|[_.-])(?:foreign|sort|cache|query|partition|on)(?:_key|Key)$/
const KEY_NAME = /[_-]key|(?:api|secret|access|private|auth|license|master|signing|encryption)\.?key/i
const CASED_KEY = /[A-Za-z\d]Key|^KEY/
const NAME_CHARACTER = /[\w.-]/
const MAX_NAME_LENGTH = 200
const MAX_PREFIX_LENGTH = 200

const CLOSING_QUOTE = /(\\{0,7}["'`])?(?:\[\w{0,20})?\]?/y
/** The type between a name and its `=`, in TypeScript, Python, Rust, Kotlin or Go. */
const TYPE = String.raw`(?:\??: ?(?:&(?:'\w+ )?)?[A-Za-z][\w.<>[\]?]{0,60}(?: \| \w+)?| (?:string|\[\]byte)) `
const OPERATOR = new RegExp(
  String.raw`(?:${TYPE}= |[ \t]{0,80}(?:(?:=>|<?<-)(?= ?\\?["'\d])|(?::|\?|\+|\|\||\?\?)?=(?!=+ |[>~] )|:(?!:\w|//)))`,
  'y',
)
const SPACES = /[ \t]*/y
/** Statements that take a name and a value as two words. */
const TWO_WORD_STATEMENT =
  /(?:#\s*define|\bENV|\bsetenv|\bsetx|\bset(?: -\w+)+|\b(?:config|configure) set) +$/
const TWO_ARGUMENT_CALL = /(?:define|env|set|put|property|default|header|variable|\.get)\( ?\\?["']$/i
/** Kubernetes and others list a variable as an object with a `name` and a `value`. */
const VALUE_FIELD = /,?[ \t]*\n?[ \t]*["']?value["']?: ?/iy
const AUTHORIZATION_SCHEME = /(["']?)(?:Bearer|Basic|Token|Digest|Negotiate|ApiKey) +/iy

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index
  return pattern.exec(text)
}

function isSecretName(name: string, ending: string): boolean {
  if (/^pass(?!word|wd|phrase)/i.test(ending)) {
    const before = name.slice(0, -ending.length)
    return WORD_BEFORE_PASS.test(before) || (/[a-z]$/.test(before) && ending.startsWith('Pass'))
  }
  if (!/^key/i.test(ending)) return true
  if (LOOKUP_KEY.test(name)) return false
  return CASED_KEY.test(name) || KEY_NAME.test(name.slice(-ending.length - 11))
}

/** `pass: 12`, `PASS: TestLogin` and `PWD=/work` assign no secret, unlike `pass: 'x'` and `Pwd=x`. */
function hasOrdinaryValue(text: string, { line, syntax, valueStart }: Assignment): boolean {
  const value = text.slice(valueStart, Math.min(line.content.end, valueStart + VALUE_PREVIEW_LENGTH))
  return ORDINARY_VALUE.test(value) || (syntax !== 'shell' && !LITERAL_VALUE.test(value))
}

function parseAssignment(text: string, line: Line, start: number, end: number): Assignment | undefined {
  const before = text.slice(Math.max(line.start, start - MAX_PREFIX_LENGTH), start)
  const openingQuote = /\\{0,7}["'`]$/.exec(before.slice(-8))?.[0]
  const [closing = '', closingQuote] = matchAt(CLOSING_QUOTE, text, end) ?? []
  const afterName = end + closing.length
  const prefix = before.slice(0, before.length - (openingQuote?.length ?? 0))
  const enclosingQuote = closingQuote ? undefined : openingQuote
  const withValueAt = (syntax: Assignment['syntax'], index: number): Assignment => {
    const valueStart = index + (matchAt(SPACES, text, index)?.[0].length ?? 0)
    return { line, prefix, enclosingQuote, syntax, valueStart }
  }

  const operator = matchAt(OPERATOR, text, afterName)?.[0]
  if (operator !== undefined) {
    const valueStart = afterName + operator.length
    if (operator.endsWith(':')) return withValueAt('mapping', valueStart)
    if (operator !== '=' || closingQuote) return withValueAt('source', valueStart)
    // In `TOKEN= make`, the variable is empty.
    const word = /^[ \t]+(\S*)/.exec(text.slice(valueStart, valueStart + 100))?.[1]
    return word === undefined || !SHELL_CONTINUATION.test(word) || /\d[^=]*=*$/.test(word)
      ? withValueAt('shell', valueStart)
      : undefined
  }
  if (text[end] === ' ' && (text.startsWith('--', start) || TWO_WORD_STATEMENT.test(before))) {
    // In a usage text, a placeholder or a description follows the option.
    const isValue =
      !/^(?: {2}| [-<[]| [A-Z_]+(?:\s|$))/.test(text.slice(end, end + 40)) || text[start] !== '-'
    return isValue ? withValueAt('shell', end) : undefined
  }
  if (
    closingQuote &&
    TWO_ARGUMENT_CALL.test(before) &&
    /^, ?\\?["']/.test(text.slice(afterName, afterName + 4))
  )
    return withValueAt('source', afterName + 1)
  if (text[end] === '>' && before.endsWith('<') && /[^\s<]/.test(text.charAt(end + 1)))
    return { ...withValueAt('shell', end + 1), enclosingQuote: '</' }
  const field = /(?:name|key)["']?[:=] ?$/i.test(prefix) && matchAt(VALUE_FIELD, text, afterName)?.[0]
  if (!field) return undefined
  const assignment = withValueAt('mapping', afterName + field.length)
  return field.includes('\n')
    ? { ...assignment, line: readLineAt(text, assignment.valueStart), prefix: '' }
    : assignment
}

/** Of an `Authorization` header, only what follows the scheme is secret. */
function skipScheme(text: string, assignment: Assignment): Assignment | undefined {
  const scheme = matchAt(AUTHORIZATION_SCHEME, text, assignment.valueStart)
  if (!scheme) return undefined
  return {
    ...assignment,
    syntax: 'shell',
    prefix: 'Authorization: ',
    enclosingQuote: scheme[1] || assignment.enclosingQuote,
    valueStart: assignment.valueStart + scheme[0].length,
  }
}

/** Every value that `text` assigns to a secret's name, in linear time. `widths` are the terminal's, in columns. */
export function findAssignedValues(text: string, widths: ReadonlySet<number>): AssignedValue[] {
  const values: AssignedValue[] = []
  let line: Line | undefined
  for (let index = 0, match; (match = matchAt(NAME_END, text, index));) {
    const end = (index = match.index + match[0].length)
    let start = match.index
    while (end - start < MAX_NAME_LENGTH && NAME_CHARACTER.test(text.charAt(start - 1))) start--
    if (!isSecretName(text.slice(start, end), match[0])) continue
    if (!line || start > line.end) line = readLineAt(text, start)
    let assignment = parseAssignment(text, line, start, end)
    if (assignment && /^authorization$/i.test(match[0])) assignment = skipScheme(text, assignment)
    const isAmbiguous = AMBIGUOUS_END.test(match[0]) && !SEPARATED_END.test(text.slice(match.index - 1, end))
    if (!assignment || (isAmbiguous && hasOrdinaryValue(text, assignment))) continue
    const { ranges, isQuoted } = readAssignedValue(text, assignment, widths)
    const filled = ranges.filter((range) => range.end > range.start)
    if (filled.length > 0) values.push({ ranges: filled, isQuoted })
    index = Math.max(index, filled.at(-1)?.end ?? 0)
  }
  return values
}
