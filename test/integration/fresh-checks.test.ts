import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { writeScript } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { open, untilTask } from '../support/runs.ts'
import { test } from '../support/test.ts'
import { ToyAgent } from '../support/toy-agent.ts'

const LIST_IGNORED = 'git ls-files --others | xargs echo found:'

test('a check finds nothing of an earlier one but the paths in `cache`', async ({ box }) => {
  box.repository({ '.gitignore': '.env\ndist\nbuild\n' })
  box.write({ '.env': 'secret\n' })
  const build = 'mkdir -p dist build/cache; touch dist/old build/old build/cache/object'
  const first = await startRun(box, { copy: '.env', check: build }, { work: 'touch a' })
  await first.claim('work', 'ready')
  const cached = await startRun(box, { cache: 'build/cache', check: LIST_IGNORED }, { work: 'touch b' })
  expect((await cached.claim('work', 'ready')).checks[0].output).toBe('found: build/cache/object')
  const plain = await startRun(box, { check: LIST_IGNORED }, { work: 'touch c' })
  expect((await plain.claim('work', 'ready')).checks[0].output).toBe('found:')
  await expect(startRun(box, { cache: '../outside' }, { work: 'true' })).rejects.toThrow(
    'cannot cache "../outside"',
  )
})

test('a check sees the line endings that a claim’s .gitattributes gives to files that it left alone', async ({
  box,
}) => {
  box.repository({ script: 'line\n' })
  // The old date keeps git from reading the file again as one that may have just been edited.
  const check = 'wc -c < script; touch -t 202001010000 script; git update-index -q --refresh'
  const run = await startRun(box, { check }, { work: 'touch a' })
  expect((await run.claim('work', 'ready')).checks[0].output.trim()).toBe('5')
  await run.revise('work', { '.gitattributes': 'script eol=crlf\n' })
  expect((await run.claim('work', 'ready')).checks.at(-1).output.trim()).toBe('6')
})

test('what a check does to git stays out of the developer’s repository and out of the next check', async ({
  box,
}) => {
  box.repository({ 'fixture/file': '' })
  box.git('tag', 'v1')
  const check = `git describe --tags --abbrev=0
git rev-parse --quiet --verify main >/dev/null
test ! -e fixture/.git
test -z "$(git config test.ran)"
git tag v2
git config test.ran yes
git init -q fixture
touch "$(git rev-parse --git-path hooks)/pre-commit"`
  const run = await startRun(box, { check }, { work: 'touch a' })
  const { id } = await run.claim('work', 'ready')
  expect(await box.json('check', id)).toMatchObject({ state: 'passed', output: 'v1' })
  expect([box.git('tag'), existsSync(join(box.project, '.git/hooks/pre-commit'))]).toEqual(['v1', false])
  expect(box.git('config', '--list')).not.toContain('test.ran')
})

test('a check has the config that applies to the developer’s repository, and no copy of it', async ({
  box,
}) => {
  box.repository()
  box.write({ work: '[test]\nconditional = secret-one\n' }, box.env.HOME)
  box.git('config', '--global', `includeIf.gitdir:${box.project}/.path`, '~/work')
  box.git('config', 'test.local', 'secret-two')
  const check = 'git config test.conditional; git config test.local; ! grep -r secret- .git'
  const run = await startRun(box, { check }, { work: 'touch a' })
  expect((await run.claim('work', 'ready')).checks[0].output).toBe('secret-one\nsecret-two')
})

test('a compiler’s cache is suggested, and kept with the answers', async ({ box }) => {
  box.repository({ 'Cargo.toml': '[package]\n' })
  await box.json('init')
  expect(box.git('grep', '--untracked', '^cache', 'flock.toml')).toMatch(/cache = \[ ?"target" ?\]/)
})

test('a retry that leaves the same tree runs its check again', async ({ box }) => {
  const toy = ToyAgent.install(box)
  box.repository()
  const tasks = { command: 'touch a', toy: { agent: 'toy', prompt: 'Work', attempts: 1 } }
  const run = await startRun(box, { check: 'test -e ~/service' }, tasks)
  await expect.poll(() => toy.prompts).toHaveLength(1)
  box.write({ b: '' }, await run.folderOf('toy'))
  await toy.turn()
  for (const name of ['command', 'toy']) await untilTask(box, name, 'failed')
  open(box, 'service')
  for (const name of ['command', 'toy']) await box.json('task', 'retry', name)
  await expect.poll(() => toy.prompts).toHaveLength(2)
  await toy.turn('Nothing to change.')
  for (const name of ['command', 'toy']) expect(await run.claim(name, 'ready')).toMatchObject({ version: 1 })
})

test('git finds a filter on the run’s PATH, and a filter that is missing fails the claim', async ({
  box,
}) => {
  box.repository({ '.gitattributes': '*.secret filter=rot\n' })
  for (const direction of ['clean', 'smudge']) box.git('config', `filter.rot.${direction}`, 'rot13')
  const without = await startRun(box, {}, { without: 'echo plain > a.secret' })
  await untilTask(box, 'without', { state: 'failed', why: expect.stringContaining("filter 'rot13' failed") })
  expect(await without.call('claim.list', {})).toEqual([])

  writeScript(join(box.root, 'tools/rot13'), 'tr a-z n-za-m')
  box.env.PATH = `${box.root}/tools:${box.env.PATH}`
  const run = await startRun(box, { check: 'grep -x plain a.secret' }, { work: 'echo plain > a.secret' })
  await run.approve('work')
  await box.json('merge', run.id)
  expect([run.show('a.secret'), box.git('grep', '-h', '', 'a.secret')]).toEqual(['cynva', 'plain'])
})

const hasGitCrypt = spawnSync('git-crypt', ['--version'], { env: { PATH: '/usr/bin:/bin' } }).status === 0

test.skipIf(!hasGitCrypt)(
  'in an unlocked git-crypt repository, tasks and checks see plain text, and git does not',
  async ({ box }) => {
    box.git('init', '-b', 'main')
    box.git('crypt', 'init')
    box.repository({ '.gitattributes': 'secret filter=git-crypt diff=git-crypt\n', secret: 'old\n' })
    const run = await startRun(
      box,
      { check: 'grep old secret && grep new secret' },
      { work: 'echo new >> secret' },
    )
    await run.approve('work')
    await run.freed('work')
    await box.json('merge', run.id)
    expect(box.git('cat-file', 'blob', 'main:secret')).toMatch(/^\0GITCRYPT/)
    expect(box.git('cat-file', '--filters', 'main:secret')).toBe('old\nnew')
  },
)

test.skipIf(process.platform !== 'linux')(
  'file names that are not UTF-8 are copied, shown, landed and merged',
  async ({ box }) => {
    box.repository({ '.gitignore': '*.env\n' })
    writeFileSync(Buffer.from(`${box.project}/caf\xe9.env`, 'latin1'), 'copied\n')
    const work = `cat *.env > "$(printf 'caf\\351')"; echo other > "$(printf 'caf\\350')"; mkdir é; echo third > "$(printf 'é/\\377')"`
    const run = await startRun(box, { copy: '*.env' }, { work })
    const { id } = await run.claim('work', 'ready')
    const { files } = await box.json('diff', id)
    expect(files.map(({ patch }) => patch.match(/^\+\w+/gm))).toEqual([['+other'], ['+copied'], ['+third']])
    await run.approve('work')

    const runShell = (script: string) => execFileSync('sh', ['-c', script], { cwd: box.project })
    runShell(`echo mine > "$(printf 'caf\\351')"`)
    expect((await box.flk('merge', run.id)).stderr).toContain('would overwrite uncommitted work in caf')
    runShell(`echo copied > "$(printf 'caf\\351')"`)
    await box.json('merge', run.id)
    expect(box.git('status', '--porcelain')).toBe('?? flock.toml')
  },
)
