import { expect, test } from 'vitest'
import { table } from '../../core/cli/output.ts'

test('an emoji sequence takes two columns', () => {
  const names = ['⚠️', '👩‍💻', '👋🏽', '7️⃣']
  const rows = names.map((name) => [name, 'idle'])
  expect(table(['ID', 'STATE'], rows, '').split('\n').slice(1)).toEqual(names.map((name) => `${name}  idle`))
})

test('columns line up beside wide characters and combining accents', () => {
  const rows = ['日本語', '🙂', 'e\u0301'].map((name) => [name, 'idle'])
  expect(table(['NAME', 'STATE'], rows, '').split('\n')).toEqual([
    'NAME    STATE',
    '日本語  idle',
    '🙂      idle',
    'e\u0301       idle',
  ])
})
