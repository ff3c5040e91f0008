import { expect } from 'vitest'
import { test } from '../support/panes.ts'
import { startRun, untilTask } from '../support/runs.ts'

const deposit = (signal: string) =>
  JSON.stringify({ pheromone_deposits: [{ zone: 'ci', signal, amount: 0.4 }] })
const zonesOf = async (flock) => (await flock.call('field.read')).zones

test('a line deposits once from inside a flood, from a typed command, and just before an exit', async ({
  flock,
}) => {
  const shell = await flock.shell()
  await flock.send(shell, `echo '${deposit('typed')}'; echo done-$?\r`)
  await flock.shows(shell, 'done-0')
  await flock.exited(
    await flock.run(`seq 50000; echo '${deposit('flood')}'; seq 50000; printf '${deposit('last')}'`),
  )
  const { ci } = await zonesOf(flock)
  expect(Object.keys(ci).sort()).toEqual(['flood', 'last', 'typed'])
  expect(Math.max(...Object.values<number>(ci))).toBeLessThanOrEqual(0.4)
})

test('a line that is printed while no host runs reaches the next one', async ({ box, flock }) => {
  await flock.run(`until [ -e go ]; do sleep 0.02; done; echo '${deposit('away')}'; printf '\\e[5n'
    read -rd n; echo > printed; sleep 1000`)
  await box.kill()
  box.write({ go: '' })
  await flock.written('printed')
  await flock.connect()
  await expect.poll(async () => (await zonesOf(flock)).ci?.away).toBeGreaterThan(0)
})

test('setup and check panes make no activity, and are listed only with --all', async ({ box, flock }) => {
  box.repository()
  await startRun(
    box,
    `[flock]\nsetup = "echo installing things"\ncheck = "echo testing things"\napprove = "auto"
     [task.edit]\nrun = "touch new"\nworktree = true`,
  )
  await untilTask(box, 'edit', 'accepted')
  const purposes = async (...flags: string[]) =>
    new Set((await box.json('pane', 'list', ...flags)).map(({ purpose }) => purpose))
  expect(await purposes('--all')).toEqual(new Set(['setup', 'check', 'task']))
  expect([...(await purposes())].filter((purpose) => purpose !== 'task')).toEqual([])
  const { id } = await flock.run('echo working on it')
  await expect.poll(async () => Object.keys(await zonesOf(flock))).toContain(`pane/${id}`)
  expect(Object.keys(await zonesOf(flock)).filter((zone) => zone.startsWith('pane/'))).toEqual([`pane/${id}`])
})
