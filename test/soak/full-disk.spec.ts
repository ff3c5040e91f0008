import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test as base, expect } from '@playwright/test'
import { keepFile } from '../../core/store/keep-file.ts'
import { writeScript } from '../support/files.ts'
import { gate, note, open } from '../support/runs.ts'
import { Sandbox } from '../support/sandbox.ts'
import { fill } from './faults.ts'

const disk = process.env.SOAK_DISK
const test = base.extend<{ box: Sandbox }>({
  box: async ({}, provide) => {
    base.skip(!disk, 'It needs a small disk of its own')
    const box = new Sandbox(disk)
    await provide(box)
    await box.dispose()
  },
})

test('a checkout, a claim and a check that meet a full disk wait for room, and spend no attempt', async ({
  box,
}) => {
  const held = (name: string) => `touch ~/${name}; until [ -e ~/go ]; do sleep 0.05; done`
  box.repository({
    'flock.toml': `
[flock]
approve = "auto"
check = "true"
[task.claim]
run = "echo work > claim; ${held('claiming')}"
worktree = true
[task.check]
run = "echo work > check"
check = "${held('checking')}; echo built > built"
worktree = true
[task.first]
run = "${held('waiting')}"
[task.checkout]
run = "echo work > checkout"
worktree = true
needs = ["first"]`,
  })
  const { branch } = await box.json('run')
  await expect
    .poll(() => readdirSync(box.env.HOME))
    .toEqual(expect.arrayContaining(['claiming', 'checking', 'waiting']))
  const free = fill(disk)
  try {
    box.write({ go: '' }, box.env.HOME)
    await expect.poll(async () => (await box.flk('needs')).stdout).toContain('Work is held up')
    await expect
      .poll(async () => (await box.json('pane', 'list', '--all')).every(({ state }) => state === 'exited'))
      .toBe(true)
    await box.kill()
    await expect.poll(async () => (await box.flk('needs')).stdout).toContain('Work is held up')
  } finally {
    free()
  }
  await expect.poll(() => box.json('runs')).toMatchObject([{ state: 'accepted' }])
  expect((await box.json('task', 'list')).map((task) => task.attempts_used)).toEqual([1, 1, 1, 1])
  expect(box.git('ls-tree', '--name-only', branch)).toBe('check\ncheckout\nclaim\nflock.toml')
  expect((await box.flk('audit')).code).toBe(0)
})

test('the host and the pane host outlive a log that cannot be written', async ({ box }) => {
  box.write({ 'chatter.cjs': `process.on('SIGUSR2', () => console.error('.'.repeat(10_000)))` }, box.root)
  box.env.NODE_OPTIONS = `--require ${box.root}/chatter.cjs`
  await box.json('pane', 'start', '--name', 'kept', '--', 'cat')
  const pids = await box.json('status')
  const free = fill(disk)
  try {
    for (let lines = 0; lines < 3; lines++) {
      for (const pid of Object.values<number>(pids)) process.kill(pid, 'SIGUSR2')
      await box.json('pane', 'read', 'kept')
      expect(await box.json('status')).toEqual(pids)
    }
  } finally {
    free()
  }
})

test("a file of the developer's that does not fit stays as it was", async ({ box }) => {
  box.write({ 'dotfiles/settings.json': 'Before.' })
  const link = join(box.project, 'settings.json')
  symlinkSync('dotfiles/settings.json', link)
  const free = fill(disk)
  try {
    expect(() => keepFile(link, 'After.'.repeat(10_000))).toThrow('no space left')
  } finally {
    free()
  }
  expect([readFileSync(link, 'utf8'), readdirSync(join(box.project, 'dotfiles'))]).toEqual([
    'Before.',
    ['settings.json'],
  ])
  keepFile(link, 'After.')
  expect([readFileSync(link, 'utf8'), lstatSync(link).isSymbolicLink()]).toEqual(['After.', true])
})

test('a host that cannot start on a full disk says so', async ({ box }) => {
  await box.json('runs')
  await box.json('stop')
  const free = fill(disk)
  const { stderr } = await box.flk('runs').finally(free)
  expect(stderr).toMatch(/did not start\. The disk of .* is full/)
})

test('a worktree that could not be saved for want of room is freed later', async () => {
  test.skip(!disk, 'It needs a small disk of its own')
  // Only the temporary directory fills up, as the run's branch moves. The rest of a landing does not need it.
  const box = new Sandbox()
  box.env.TMPDIR = disk
  const pause = `case "$*" in *'-m flock --stdin') test ! -e ~/armed || { touch ~/moving; ${gate('go')}; };; esac`
  writeScript(join(box.root, 'bin/git'), `${pause}\nexec /usr/bin/git "$@"`)
  box.env.PATH = `${box.root}/bin:${box.env.PATH}`
  try {
    box.repository({ 'flock.toml': '[task.work]\nrun = "touch work"\nworktree = true' })
    await box.json('run')
    await expect.poll(() => box.json('claim', 'list')).toMatchObject([{ state: 'ready' }])
    const [{ folder }] = await box.json('task', 'list')
    open(box, 'armed')
    const approving = box.json('claim', 'approve', 'c1')
    await expect.poll(() => note(box, 'moving')).toBeDefined()
    const free = fill(disk)
    try {
      open(box, 'go')
      expect(await approving).toMatchObject({ state: 'committed' })
      await expect.poll(async () => (await box.flk('needs')).stdout).toContain('Work is held up')
    } finally {
      free()
    }
    await expect.poll(() => existsSync(folder)).toBe(false)
  } finally {
    await box.dispose()
  }
})
