import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../support/sandbox.ts'
import { expect, say, test, write } from './test.ts'

const PAGE = readFileSync(join(ROOT, 'docs/getting-started.md'), 'utf8')

test('the commands of Getting started do what it says', async ({ box, model }) => {
  const flk = async (...words: string[]) => {
    const { code, stdout, stderr } = await box.flk(...words)
    expect(code, `flk ${words.join(' ')}: ${stdout}${stderr}`).toBe(0)
    return stdout
  }
  const approve = async (claim: string) => {
    await expect
      .poll(async () => (await box.json('claim', 'list')).at(-1))
      .toMatchObject({ id: claim, state: 'ready' })
    expect(await flk('needs')).toContain('approval')
    expect(await flk('claim', 'list')).toContain(claim)
    expect(await flk('claim', 'show', claim)).toContain('npm test')
    await flk('claim', 'approve', claim)
  }
  const merge = async (started: string) => {
    const run = /run (\w+)/.exec(started)[1]
    expect(await flk('runs')).toContain(run)
    await flk('merge', run)
  }
  box.configure({ allowEdits: true })
  box.repository({ 'package.json': '{ "scripts": { "test": "test -e paging.txt" } }\n' })
  model.on('Add paging', [write('paging.txt', 'Paged.\n'), say('Added paging.')])
  model.on('Add a status filter', [write('filter.txt', 'Filtered.\n'), say('Added the filter.')])
  model.on('Document the status filter', [write('docs.txt', 'It filters.\n'), say('Documented.')])

  expect(await flk('doctor')).toMatch(/claude +ok/)
  await flk('.')
  // With no terminal to ask on, --yes stands for taking each suggestion.
  const first = await flk('new', '--yes', 'Add paging to GET /orders')
  await approve('c1')
  expect(box.git('ls-files')).toBe('package.json')
  await merge(first)
  expect(box.git('ls-files')).toContain('paging.txt')
  expect(box.git('log', '-1', '--format=%B')).toBe('Add paging to GET /orders\n\nAdded paging.')

  await flk('init')
  box.write({ 'flock.toml': /```toml\n([^`]*)```/.exec(PAGE)[1] })
  await flk('run', '--dry-run')
  const second = await flk('run')
  expect(await flk('task', 'list')).toMatch(/docs +pending/)
  await approve('c2')
  await approve('c3')
  await merge(second)
  expect(box.git('ls-files')).toMatch(/docs.txt\nfilter.txt/)
  await flk('stop')
})
