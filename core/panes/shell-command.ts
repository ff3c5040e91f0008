import { forEachChild, parse, type Statement, type SyntaxNode } from 'unbash'

/** Repeats the previous status as that of a simple command, which `set -e` acts on in every shell. */
const STATUS_FUNCTION = 'flock_status() { return "$1"; }; '
const STATUS_CALL = '; flock_status $?'
/** Keeps a command's status, and exempts it from `set -e`. */
const EXEMPTION = ' && :'

/** A line end that no backslash continues. One in a comment, or after another backslash, continues nothing. */
const LINE_END = /(?<!\\)\n|\\\\\n|#.*\n/

interface Insertion {
  index: number
  text: string
}

const TEST_COMMANDS = new Set(['[', 'test'])
/** Built-in commands that only change the shell's own state or control flow. */
const STATE_COMMANDS = new Set(['.', 'source', 'export', 'unset', 'break', 'continue', 'return', 'exit'])

function endsInFailingExit(node: SyntaxNode | undefined): boolean {
  if (node?.type === 'BraceGroup') return endsInFailingExit(node.body.commands.at(-1)?.command)
  return node?.type === 'Command' && node.name?.text === 'exit' && /^[1-9]/.test(node.args[0]?.text ?? '')
}

/** Whether `a` is only a condition in `a && b`, as in `grep -q TODO * && exit 1` and `[ -f .env ] && . ./.env`. */
function isGuard(node: SyntaxNode): boolean {
  if (node.type !== 'AndOr' || node.operators.join() !== '&&') return false
  const [condition, action] = node.commands
  if (endsInFailingExit(action)) return true
  const isTest =
    condition?.type === 'TestCommand' ||
    (condition?.type === 'Command' && TEST_COMMANDS.has(condition.name?.text ?? ''))
  // A command with no name is an assignment.
  return isTest && action?.type === 'Command' && (!action.name || STATE_COMMANDS.has(action.name.text))
}

/** `set -e` ignores a failing `a && b` and `! a`, and in the bash 3.2 of macOS also a compound command. */
function escapesErrexit({ command }: Statement): boolean {
  if (command.type === 'Pipeline') return command.prefixes.some(({ type }) => type === 'Negation')
  const { type } = command.type === 'Redirected' ? command.command : command
  return ['AndOr', 'Subshell', 'TestCommand', 'ArithmeticCommand'].includes(type)
}

/** Whether `node` expands `$?` before any command of its own replaces it. */
function readsStatus(node: SyntaxNode): boolean {
  if (node.type === 'SimpleExpansion') return node.text === '$?'
  if (node.type === 'AndOr' || node.type === 'CompoundList')
    return node.commands.slice(0, 1).some(readsStatus)
  if (node.type === 'If') return readsStatus(node.clause)
  let isRead = false
  forEachChild(node, (child) => (isRead ||= readsStatus(child)))
  return isRead
}

/** Whether the line itself deals with a failure, as `a; status=$?` does. */
function isStatusRead(script: string, statement: Statement, next: Statement | undefined): boolean {
  if (!next || !['Command', 'Pipeline', 'AndOr'].includes(statement.command.type)) return false
  return !script.slice(statement.command.end, next.pos).includes('\n') && readsStatus(next)
}

function collectInsertions(script: string, node: SyntaxNode, insertions: Insertion[]): void {
  // A command substitution gives a value, and the line that holds it gives the status.
  if (['Word', 'Assignment', 'HereDoc'].includes(node.type)) return
  forEachChild(node, (child) => collectInsertions(script, child, insertions))
  if (node.type !== 'Script' && node.type !== 'CompoundList') return
  for (const [position, statement] of node.commands.entries()) {
    if (statement.background) continue
    const index = statement.command.end
    if (isStatusRead(script, statement, node.commands[position + 1]))
      insertions.push({ index, text: EXEMPTION })
    else if (escapesErrexit(statement) && !isGuard(statement.command))
      insertions.push({ index, text: STATUS_CALL })
  }
}

/**
 * The argument of `sh -c` for a `check`, `setup` or `run`. A script of several lines ends at the first command
 * that fails, with its status. One line keeps its meaning, and line numbers stay as they are.
 */
export function toShellCommand(source: string): string {
  const script = source.replaceAll('\r\n', '\n')
  if (!script.trim().includes('\n')) return script
  const tree = parse(script)
  // The positions in a partial tree are unreliable, and the shell reports the syntax error.
  if (tree.errors?.length) return `set -e; ${script}`
  if (!LINE_END.test(script.slice(tree.commands[0]?.pos ?? 0, tree.commands.at(-1)?.end ?? 0))) return script

  const insertions: Insertion[] = []
  collectInsertions(script, tree, insertions)
  const guarded = insertions
    .toSorted((a, b) => b.index - a.index)
    .reduce(
      (text, insertion) => text.slice(0, insertion.index) + insertion.text + text.slice(insertion.index),
      script,
    )
  return `set -e; ${insertions.some(({ text }) => text === STATUS_CALL) ? STATUS_FUNCTION : ''}${guarded}`
}
