import { existsSync, globSync, readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { realFolder } from '../../core/store/folders.ts'
import { ROOT } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

test('a real path is resolved by the system, which corrects its case where names ignore it', ({ box }) => {
  box.write({ 'Outer/file': '' })
  symlinkSync('Outer', join(box.project, 'link'))
  // On a case-sensitive file system both functions give the same path, so only the call shows which was used.
  const native = vi.spyOn(realpathSync, 'native')
  onTestFinished(() => native.mockRestore())
  const typed = join(box.project, existsSync(join(box.project, 'OUTER')) ? 'OUTER' : 'link')
  expect(realFolder(typed)).toBe(join(box.project, 'Outer'))
  expect(native).toHaveBeenCalledWith(typed)
})

test('only `realPath` calls `realpathSync`', () => {
  const callers = globSync('{core,electron}/**/*.ts', { cwd: ROOT }).filter((path) =>
    readFileSync(join(ROOT, path), 'utf8').includes('realpathSync'),
  )
  expect(callers).toEqual(['core/store/folders.ts'])
})
