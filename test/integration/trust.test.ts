import { expect } from 'vitest'
import { contract } from '../../core/api/contract.ts'
import { HAS_PROCESS_MARK } from '../support/capabilities.ts'
import { test, type Console } from '../support/panes.ts'
import { FLK, type Sandbox } from '../support/sandbox.ts'
import { Speaker } from '../support/speaker.ts'

const NOT_YOURS = /Only the developer/

/** A ready claim, c1, and a frozen one, c2. Both hold a command that the test can speak through. */
async function claims(box: Sandbox, more = '') {
  const task = (name: string) => `[task.${name}]\nrun = "touch ${name}"\nworktree = true\n`
  box.repository({ 'flock.toml': task('a') + task('b'), 'more.toml': more })
  const run = await box.json('run')
  await expect
    .poll(async () => (await box.json('claim', 'list')).map(({ state }) => state))
    .toEqual(['ready', 'ready'])
  await box.json('claim', 'freeze', 'c2')
  return run
}

const states = async (flock: Console) =>
  (await flock.call('claim.list')).slice(0, 2).map(({ state }) => state)

function mcp(...requests: object[]) {
  const hello = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  }
  const lines = [{ method: 'initialize', params: hello }, ...requests].map((request, id) =>
    JSON.stringify({ jsonrpc: '2.0', id, ...request }),
  )
  // Its input stays open until every answer has come. The bash 3.2 of macOS has no `coproc`.
  return [
    'mkfifo ~/in.$$ ~/out.$$; flk mcp < ~/in.$$ > ~/out.$$ & exec 3> ~/in.$$ 4< ~/out.$$',
    ...lines.map((line) => `echo '${line}' >&3; read -r answer <&4; echo "$answer"`),
  ].join('\n')
}

test("nothing that Flock started has the developer's authority, with its environment or without", async ({
  box,
  flock,
}) => {
  const [task, check] = [new Speaker(box), new Speaker(box)]
  const run = await claims(
    box,
    `[task.t]\nrun = '${task.command}'\n[task.c]\nrun = "touch c"\nworktree = true\ncheck = '${check.command}'`,
  )
  await box.json('run', 'more.toml')
  const judge = await Speaker.inPane(box, 'judge', 'reviewer', 'integrator')
  const bare = `env -i FLOCK_HOME='${box.home}' '${process.execPath}' '${FLK}'`
  const commands = [
    'claim approve c1',
    'claim unfreeze c2',
    `merge ${run.id}`,
    `run '${box.project}/flock.toml'`,
    'serve',
    'pane start --role drafter --role reviewer -- true',
  ]
  const attempts = [
    ...commands.map((command) => `flk ${command}`),
    `${bare} claim approve c1`,
    `FLOCK_PANE=operator flk claim approve c1`,
    // An orphan in a session of its own has neither the ancestors nor the session of its pane.
    ...(HAS_PROCESS_MARK ? [`setsid --fork ${bare} claim unfreeze c2 2>&1 | cat >&2`] : []),
  ]
  for (const speaker of [task, check, judge]) {
    const { stderr } = await speaker.run(attempts.join('\n'))
    expect(stderr.trim().split('\n')).toEqual(attempts.map(() => expect.stringMatching(NOT_YOURS)))
  }
  expect((await task.flk('pane', 'send', 'judge', 'flk vote c1 verified\r')).stderr).toMatch(NOT_YOURS)
  expect((await check.flk('vote', 'c1', 'verified')).stderr).toMatch(/has no role, so it may not vote/)
  expect((await check.flk('propose', '--summary', 'Mine.')).stderr).toMatch(
    /has no role, so it may not propose/,
  )

  expect(await states(flock)).toEqual(['ready', 'frozen'])
  const { steps } = await flock.call('claim.trace', { claim: 'c1' })
  expect(
    steps.filter(({ message }) => message.kind === 'decide').map(({ message }) => message.rejected.cause),
  ).toEqual(Array(9).fill('role'))
  expect((await flock.call('protocol.metrics')).role_violation_rate.value).toBeGreaterThan(0.5)
})

test("MCP offers no operator's method, and a tool cannot name its sender", async ({ box, flock }) => {
  await claims(box)
  const [drafter, reviewer] = await Promise.all([
    Speaker.inPane(box, 'drafter'),
    Speaker.inPane(box, 'reviewer', 'reviewer'),
  ])
  const answers = async (speaker: Speaker, ...requests: object[]) =>
    (await speaker.run(mcp(...requests))).stdout.trim().split('\n').slice(1)
  const use = (name: string, args: object) => ({ method: 'tools/call', params: { name, arguments: args } })
  const vote = { claim: 'c1', verdict: 'verified' }

  const [list, asOperator, approval, asDrafter] = await answers(
    drafter,
    { method: 'tools/list' },
    use('vote', { ...vote, sender: 'operator' }),
    use('claim.approve', { claim: 'c1' }),
    use('vote', vote),
  )
  const offered = JSON.parse(list).result.tools.map(({ name }) => name)
  expect(offered).toEqual(
    expect.arrayContaining(['observe', 'propose', 'critique', 'vote', 'commit', 'handoff', 'inbox']),
  )
  expect(Object.values<any>(contract).filter(({ tool, access }) => tool && access === 'operator')).toEqual([])
  expect([asOperator, approval]).toEqual([expect.stringMatching(/error/i), expect.stringMatching(/error/i)])
  expect(asDrafter).toMatch(/may not vote/)

  await answers(reviewer, use('vote', vote))
  expect(await flock.call('claim.show', { claim: 'c1' })).toMatchObject({
    state: 'ready',
    approved: false,
    votes: [{ sender: { name: 'reviewer' } }],
  })
})

test("an operator's command in a plain shell needs an open window, and its answer", async ({
  box,
  flock,
}) => {
  await claims(box)
  const shell = new Speaker(box)
  const pane = await flock.call('pane.start', { cwd: box.project })
  await flock.send(pane, `${shell.command}\r`)
  expect((await shell.flk('claim', 'unfreeze', 'c2')).stderr).toMatch(/No window is open/)

  const asked = []
  flock.peer.on('view.changed', (change) => asked.push(...(change.confirmations?.put ?? [])))
  await flock.call('view.watch')
  const answered = async (allow: boolean) => {
    const result = shell.flk('claim', 'unfreeze', 'c2')
    await expect
      .poll(() => asked)
      .toMatchObject([{ pane: pane.id, method: 'claim.unfreeze', details: [['claim', 'c2']] }])
    await flock.call('confirmation.answer', { id: asked.pop().id, allow })
    return result
  }
  expect((await answered(false)).stderr).toMatch(/not confirmed/)
  expect(await states(flock)).toEqual(['ready', 'frozen'])
  expect((await answered(true)).code).toBe(0)
  expect(await states(flock)).toEqual(['ready', 'ready'])

  const script = await Speaker.inPane(box, 'script')
  expect((await script.flk('claim', 'approve', 'c1')).stderr).toMatch(/Nothing that Flock started/)
  expect(asked).toEqual([])
})
