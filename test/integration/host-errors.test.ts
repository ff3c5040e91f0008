import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect } from 'vitest'
import { connect } from '../../core/store/database.ts'
import { read } from '../support/files.ts'
import { startRun } from '../support/landing.ts'
import { Console, test } from '../support/panes.ts'
import { withParrot } from '../support/parrot.ts'
import { installProgram } from '../support/programs.ts'
import { gate, note, open } from '../support/runs.ts'
import { FLK, ROOT, type Sandbox } from '../support/sandbox.ts'

/** The limit is that of a new user namespace, and applies to nothing outside it. */
const WITHOUT_WATCHES = ['-Ur', 'sh', '-c', 'echo 0 > /proc/sys/user/max_inotify_watches && exec "$@"', 'sh']
const canLimitWatches = spawnSync('unshare', [...WITHOUT_WATCHES, 'true']).status === 0

function listDocumentKeys(box: Sandbox, pattern: RegExp) {
  const database = connect(join(box.home, 'journal.db'), { readonly: true })
  try {
    const keys = database.prepare('SELECT key FROM documents').pluck().all() as string[]
    return keys.filter((key) => pattern.test(key))
  } finally {
    database.close()
  }
}

test('an uncaught error does not end the host, and is in Needs you once', async ({ box }) => {
  await box.serve('--require', join(ROOT, 'test/support/throwing-timer.cjs'))
  const { host_pid } = await box.json('status')
  const listErrors = async () => (await box.json('needs')).map(({ detail }) => detail.split('\n')[0]).sort()

  process.kill(host_pid, 'SIGUSR2')

  await expect.poll(listErrors).toEqual(['rejected with no handler', 'thrown in a timer'])
  expect(await box.json('status')).toMatchObject({ host_pid })
})

test('a repeated uncaught error is logged a few times, and any thrown value is survived', async ({ box }) => {
  const script = `process.on('SIGUSR2', () => {
    for (let count = 0; count < 500; count++) Promise.reject(new Error('repeated'))
    setTimeout(() => { throw Object.create(null) })
  })`
  box.write({ 'rejections.cjs': script }, box.root)
  box.env.NODE_OPTIONS = `--require ${join(box.root, 'rejections.cjs')}`
  await box.json('pane', 'list')
  const { host_pid } = await box.json('status')

  process.kill(host_pid, 'SIGUSR2')

  await expect.poll(() => box.json('needs')).toHaveLength(2)
  expect(await box.json('status')).toMatchObject({ host_pid })
  expect(read(box.home, 'logs/host.log').match(/\d+(?=: Error: repeated)/g)).toEqual(['1', '10', '100'])
})

test('a check that fails before its command starts has a result, and can be run again', async ({ box }) => {
  box.repository()
  const run = await startRun(box, { check: 'true' }, { work: 'touch a' })
  const { id, base } = await run.claim('work', 'ready')
  const object = join(box.project, '.git/objects', base.slice(0, 2), base.slice(2))

  // With a worktree, the search for hand edits would meet the missing commit first.
  rmSync(await run.folderOf('work'), { recursive: true })
  renameSync(object, `${object}.moved`)
  expect(await run.call('check.on_base', { claim: id })).toMatchObject({
    state: 'failed',
    output: expect.stringContaining('The check could not be run'),
  })
  renameSync(`${object}.moved`, object)
  expect(await run.call('check.on_base', { claim: id })).toMatchObject({ state: 'passed' })
})

test.skipIf(!canLimitWatches)(
  'with no inotify watch left, the host starts and follows settings, hooks and transcripts',
  async ({ box }) => {
    const parrot = withParrot(box)
    const host = spawn('unshare', [...WITHOUT_WATCHES, process.execPath, FLK, 'serve', '--json'], {
      env: box.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    const [line] = await Promise.race([once(createInterface(host.stdout), 'line'), once(host, 'exit')])
    expect(line).toContain('url')
    // A request would read the files itself, so only what is pushed to a window shows that they are followed.
    const flock = await new Console(box).connect(JSON.parse(line).url)
    const pushed: any = {}
    flock.peer.on('view.changed', (change) => Object.assign(pushed, change))
    await flock.call('view.watch')

    box.write({ 'settings.json': '{"font_size": 21}' }, box.home)
    await expect.poll(() => pushed.settings?.put[0].values.font_size).toBe(21)

    const transcript_path = join(box.root, 'transcript.jsonl')
    writeFileSync(transcript_path, '')
    const { id } = await box.json('pane', 'start', '--agent', 'parrot')
    await parrot.hook(id, { transcript_path, last_assistant_message: 'One.' })
    await expect.poll(() => pushed.conversations?.put[0]?.last_reply).toBe('One.')
    const message = { id: 'm1', model: 'polly', usage: { input_tokens: 1, output_tokens: 9 } }
    appendFileSync(transcript_path, `${JSON.stringify({ type: 'assistant', message })}\n`)
    await expect.poll(() => pushed.conversations.put[0].tokens?.output).toBe(9)
  },
)

test('a closed pane keeps only the documents that a restart or resume needs', async ({ box }) => {
  const parrot = withParrot(box)
  box.repository()
  await startRun(box, {}, { work: { agent: 'parrot', prompt: 'Sing.' } })
  await parrot.started()
  const [{ id: silent }] = await box.json('pane', 'list')
  const { id: resumable } = await box.json('agent', 'start', 'parrot')
  await parrot.started()
  await parrot.hook(resumable, { last_assistant_message: 'La.' })
  await expect.poll(() => parrot.conversation(resumable)).toMatchObject({ last_reply: 'La.' })
  const listKeys = () => listDocumentKeys(box, /^(launch|automatic_turn)/)
  expect(listKeys()).toHaveLength(3)

  await box.json('pane', 'close', resumable)
  await box.json('pane', 'close', silent)

  await expect.poll(listKeys).toEqual([`launch/${silent}`, `launch/${resumable}`])
  const resumed = await box.json('agent', 'resume', resumable)
  expect(await parrot.conversation(resumed.id)).toMatchObject({ last_reply: 'La.' })
})

test('a claim that lands while a merge is under way does not add its check to that merge', async ({
  box,
}) => {
  box.repository()
  const run = await startRun(box, {}, { first: 'touch a', second: { run: 'touch b', check: 'test -e b' } })
  await run.claim('second', 'ready')
  await run.approve('first')
  box.git('commit', '--allow-empty', '-m', 'Move main')
  const hook = `[ "$(git branch --show-current)" != main ] || { touch ~/merging; ${gate('landed')}; }`
  writeFileSync(join(box.project, '.git/hooks/pre-merge-commit'), `#!/bin/sh\n${hook}\n`, { mode: 0o755 })

  const merge = box.flk('merge', run.id)
  await expect.poll(() => note(box, 'merging')).toBe('')
  expect(await run.approve('second')).toMatchObject({ state: 'committed' })
  open(box, 'landed')

  expect(await merge).toMatchObject({ code: 0 })
  expect(box.git('ls-tree', '--name-only', 'main')).toBe('README.md\na')
  expect(await box.json('branch', run.id)).toMatchObject({ merged: false })
})

test('a pull request describes only the claims that it pushes', async ({ box }) => {
  const git = spawnSync('sh', ['-c', 'command -v git'], { env: box.env, encoding: 'utf8' }).stdout.trim()
  const pause = `case "$*" in *--remotes*) touch ~/pushing; ${gate('landed')};; esac`
  installProgram(box, 'git', `${pause}\nexec ${git} "$@"`)
  installProgram(box, 'gh', 'cat > ~/body; echo https://example.com/pull/7')
  box.repository()
  box.git('init', '--bare', '../remote.git')
  box.git('remote', 'add', 'origin', join(box.root, 'remote.git'))
  box.git('push', '-u', 'origin', 'main')
  const tasks = {
    first: { run: 'touch a', check: 'test -e a' },
    second: { run: 'touch b', check: 'test -e b' },
  }
  const run = await startRun(box, {}, tasks)
  await run.approve('first')

  const request = box.json('pr', run.id)
  await expect.poll(() => note(box, 'pushing')).toBe('')
  await run.approve('second')
  open(box, 'landed')
  await request

  expect(box.git('-C', '../remote.git', 'ls-tree', '--name-only', run.branch)).toBe('README.md\na')
  expect(note(box, 'body')).toContain('test -e a')
  expect(note(box, 'body')).not.toContain('test -e b')
})
