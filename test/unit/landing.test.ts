import { expect, test } from 'vitest'
import { checkEdits } from '../../core/host/landing/check-edits.ts'
import { retarget } from '../../core/host/landing/chores.ts'
import { commitMessage } from '../../core/host/landing/work.ts'

test.for([
  ['npm test', 'app/package.json', 'modified', 'check'],
  ['make test', 'app/package.json', 'modified', undefined],
  ['sh "./ci/run all.sh" && true', 'app/ci/run all.sh', 'modified', 'check'],
  ['pytest', 'app/tests/conftest.py', 'added', 'check'],
  ['pytest', 'app/tests/test_a.py', 'deleted', 'tests'],
  ['pytest', 'app/tests/test_b.py', 'added', undefined],
  ['go test ./...', 'app/a_test.go', 'modified', 'tests'],
  ['npm test', 'app/src/latest.ts', 'modified', undefined],
])('under `%s`, %s being %s affects %s', ([command, path, status, affects]) => {
  expect(checkEdits([command], 'app/')({ path, status } as any)).toBe(affects)
})

test('search paths that lead into the developer’s checkout are pointed at the one being checked', () => {
  const env = {
    PATH: '/p/.venv/bin:/p/tools:/usr/bin',
    VIRTUAL_ENV: '/p/.venv',
    PYTHONPATH: '/p/src:/p2',
    NODE_PATH: '/lib',
  }
  expect(retarget(env, '/p', '/c')).toEqual({
    PATH: '/c/.venv/bin:/c/tools:/p/tools:/usr/bin',
    VIRTUAL_ENV: '/c/.venv',
    PYTHONPATH: '/c/src:/p2',
  })
})

test('a summary becomes a commit message with a short subject, and loses no word', () => {
  expect(commitMessage('Add paging\r\nIt was slow.')).toBe('Add paging\n\nIt was slow.')
  const reply = 'I added paging to the orders route. It takes a cursor, and returns fifty rows at a time.'
  expect(commitMessage(reply)).toBe(`I added paging to the orders route\n\n${reply}`)
  expect(commitMessage('word '.repeat(40))).toMatch(/^(word ){13}word…\n\n(word ){39}word$/)
})
