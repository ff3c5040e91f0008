import { spawnSync } from 'node:child_process'
import { describe, expect, test } from 'vitest'
import { toShellCommand } from '../../core/panes/shell-command.ts'

/** Each is a title, a script, its expected exit code and its expected output. */
const CASES: [string, string, number, string][] = [
  ['a failing first line', 'sh -c "exit 3"\necho after', 3, ''],
  ['lines that all pass', 'x=1\necho $x\necho two\n', 0, '1\ntwo\n'],
  ['a failing left side of &&', 'sh -c "exit 4" && echo b\necho after', 4, ''],
  ['a failing right side of &&', 'true && false\necho after', 1, ''],
  ['&& across lines', 'false &&\n  echo b\necho after', 1, ''],
  ['&& before a semicolon and a comment', 'false && true; # why\necho after', 1, ''],
  ['&& after non-ASCII text', ': "é😀" && false && true\necho after', 1, ''],
  ['a false guard of a sourced file', '[ -f missing.env ] && . ./missing.env\necho after', 0, 'after\n'],
  ['a false guard of an assignment', 'test -z x && x=1\necho after', 0, 'after\n'],
  ['a true guard of a failing assignment', '[ -n x ] && x=$(false)\necho after', 1, ''],
  ['a guard of continue', 'for x in 1 2; do\n  [ $x = 1 ] && continue\n  echo $x\ndone', 0, '2\n'],
  [
    'a false guard of a failing exit',
    'false && exit 1\nfalse && { echo a; exit 2; }\necho after',
    0,
    'after\n',
  ],
  ['a true guard of a failing exit', 'true && { echo found; exit 2; }\necho after', 2, 'found\n'],
  ['a failing test before another command', '[ -f missing ] && echo built\necho after', 1, ''],
  ['a failing command before an exit with 0', 'false && exit 0\necho after', 1, ''],
  ['a failing command before a guard', 'false && true && exit 2\necho after', 1, ''],
  ['a negated command', '! true\necho after', 1, ''],
  ['a negated command that passes', '! false\necho after', 0, 'after\n'],
  [
    'a failure handled with ||',
    'false || echo handled\nfalse && true || true\necho after',
    0,
    'handled\nafter\n',
  ],
  ['a failure before a semicolon', 'false; echo b\necho after', 1, ''],
  ['a status that its line reads', 'false; code=$?\nfalse && true; echo $code $?', 0, '1 1\n'],
  ['a status that only a later line reads', 'false\necho $?', 1, ''],
  ['a status in a trailing comment', 'false; true # $?\necho after', 1, ''],
  ['a status that belongs to a later command', 'false; true || code=$?\necho after', 1, ''],
  ['a status in single quotes', "false; echo '$?'\necho after", 1, ''],
  [
    'comments and blank lines',
    "#!/bin/sh\n# a && b\n\necho one # it's fine\n\necho two\n# end",
    0,
    'one\ntwo\n',
  ],
  ['a comment that ends in a backslash', 'false # why \\\necho after', 1, ''],
  ['a continuation line', 'echo one \\\n  two && false \\\n && true\necho after', 1, 'one two\n'],
  ['a heredoc', 'cat <<E\nfalse && true\nE\necho after', 0, 'false && true\nafter\n'],
  ['a heredoc that ends an && list', "true && cat <<'E'\n$x\nE\necho after", 0, '$x\nafter\n'],
  ['a heredoc that begins a failing list', 'grep -q x <<E && true\ny\nE\necho after', 1, ''],
  ['a negated heredoc', '! grep -q y <<-E\n\ty\n\tE\necho after', 1, ''],
  ['a quoted string of several lines', "echo 'a && b\nc'\necho after", 0, 'a && b\nc\nafter\n'],
  [
    'a false condition',
    'if false && true\nthen echo a\nelif ! true; then echo b\nfi\necho after',
    0,
    'after\n',
  ],
  ['a failure in an if block', 'if true; then\n  false && true\n  echo a\nfi\necho after', 1, ''],
  ['a failure in an early iteration', 'for x in 1 2; do\n  [ $x = 2 ] && echo $x\ndone', 1, ''],
  ['a loop that ends by its condition', 'while false && true; do\n  :\ndone\necho after', 0, 'after\n'],
  ['a failure in a case item', 'case a in\n  a) false && true;;\nesac\necho after', 1, ''],
  ['a failure in a subshell', '(false && true)\necho after', 1, ''],
  ['a failure in a redirected group', '{ false && true; } >/dev/null\necho after', 1, ''],
  ['a redirected subshell', '(echo a) >/dev/null\necho after', 0, 'after\n'],
  ['a failure in a function', 'f() {\n  false && true\n  echo a\n}\nf\necho after', 1, ''],
  ['a function as a condition', 'f() { false && true; }\nif f; then echo a; fi\necho after', 0, 'after\n'],
  ['a failing substitution', 'x=$(false && true)\necho after', 1, ''],
  ['a background job', 'false && true &\necho after', 0, 'after\n'],
  ['a pipeline, by its last command', 'false | cat\necho after', 0, 'after\n'],
  ['set +e', 'set +e\nfalse\nfalse && true\necho $?', 0, '1\n'],
  ['an early exit', 'true && exit 0\nfalse', 0, ''],
  ['an exit trap', 'trap "echo cleanup" EXIT\nfalse && true\necho after', 1, 'cleanup\n'],
  ['CRLF', 'echo one \\\r\n two\r\nfalse && true\r\necho after\r\n', 1, 'one two\n'],
  ['a syntax error', 'echo one\nif true; then\n', 2, 'one\n'],
  ['one line', 'false; echo b', 0, 'b\n'],
  ['one line among comments', '# why\nfalse; echo b\n\n', 0, 'b\n'],
  ['one continued line', 'false; \\\n  echo b\n', 0, 'b\n'],
  ['only comments', '# a\n# b\n', 0, ''],
]

describe.each(['sh', 'bash'])('%s', (shell) => {
  test.each(CASES)('%s', (_, script, status, stdout) => {
    expect(spawnSync(shell, ['-c', toShellCommand(script)], { encoding: 'utf8' })).toMatchObject({
      status,
      stdout,
    })
  })
})

test('an error names the line of the script as it was written', () => {
  const command = toShellCommand('true && true\n\nno-such-program\n')
  expect(spawnSync('sh', ['-c', command], { encoding: 'utf8' }).stderr).toMatch(/\b3: no-such-program/)
})
