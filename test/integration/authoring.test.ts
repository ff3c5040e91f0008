import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/test.ts'

test("init proposes a flock file from the repository's test command, which runs as it stands", async ({
  box,
}) => {
  box.repository({
    Makefile: 'test:\n\ttrue\n',
    '.gitignore': '.env\n',
    '.env': 'KEY=1\n',
    '.env.example': '',
  })
  expect(await box.json('init')).toMatchObject({ check: 'make test', copy: ['.env'] })
  expect((await box.json('run', '--dry-run')).tasks).toEqual([
    { name: 'baseline', goal: 'make test', needs: [] },
  ])
  box.write({ 'flock.toml': 'mine' })
  expect(await box.flk('init')).toMatchObject({ code: 1, stderr: expect.stringContaining('exists already') })
  expect(readFileSync(join(box.project, 'flock.toml'), 'utf8')).toBe('mine')
})

test('a dry run refuses a missing repository, a mistyped base and a branch that is taken, and makes no branch', async ({
  box,
}) => {
  const dryRun = (setting: string) => {
    box.write({ 'flock.toml': `[flock]\n${setting}\n[task.a]\nrun = "true"\nworktree = true\n` })
    return box.flk('run', '--dry-run')
  }
  expect((await dryRun('')).stderr).toContain('is not in a git repository')
  box.repository()
  expect((await dryRun('base = "mian"')).stderr).toContain('Did you mean "main"?')
  expect((await dryRun('branch = "main"')).stderr).toContain('exists already')
  expect((await dryRun('branch = "free"')).code).toBe(0)
  expect(box.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')
})

test.for([
  [
    { 'package.json': '{"scripts":{"test":"vitest"}}', 'pnpm-lock.yaml': '' },
    'pnpm install --frozen-lockfile',
    'pnpm test',
  ],
  [{ 'package.json': '{"scripts":{"test":"jest"}}', 'package-lock.json': '' }, 'npm ci', 'npm test'],
  [
    { 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' },
    undefined,
    undefined,
  ],
  [{ 'pyproject.toml': '[tool.pytest]', 'uv.lock': '' }, 'uv sync', 'uv run python -m pytest'],
  [{ 'Cargo.toml': '' }, undefined, 'cargo test'],
] as const)('init reads %j', async ([files, setup, check], { box }) => {
  box.write(files)
  const suggested = await box.json('init', '--print')
  expect([suggested.setup, suggested.check]).toEqual([setup, check])
})

test('each run leaves an episode, and evolve proposes nothing from too few', async ({ box }) => {
  box.write({
    'flock.toml':
      '[task.a]\nrun = "test -e tried || { touch tried; false; }"\nattempts = 2\n[task.b]\nrun = "true"\nneeds = "a"',
  })
  const { id } = await box.json('run', '--wait')
  expect(JSON.parse(readFileSync(join(box.home, 'episodes', `${id}.json`), 'utf8'))).toMatchObject({
    topology: { needs: { a: [], b: ['a'] } },
    wake_stats: { dispatches: 3, retries: 1 },
    pheromone_snapshot: { zones: { [`${id}/b`]: { accepted: 1 } } },
    environment_fingerprint: { platform: process.platform },
  })
  expect(await box.flk('evolve')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/too few episodes.* there are 1\./),
  })
})
