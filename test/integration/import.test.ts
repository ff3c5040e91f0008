import { randomUUID } from 'node:crypto'
import { existsSync, readdirSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { MAX_CAST_V1_BYTES } from '../../core/api/limits.ts'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import { test } from '../support/test.ts'

const V1 = {
  version: 1,
  width: 40,
  height: 10,
  stdout: [
    [0.5, 'good '],
    [1.25, 'morning\r\n'],
  ],
}
const CAST = JSON.stringify(V1, null, 2)

test('a cast of version 1 is imported from ~, with its delays added up', async ({ box }) => {
  box.write({ 'old.json': CAST }, box.env.HOME)
  await box.json('recording', 'import', '~/old.json')
  const [hit, ...others] = await box.json('search', 'good morning')
  expect([hit, others]).toEqual([
    { pane: 'p1', name: 'old', t: 1.75, at: expect.any(Number), text: 'good morning', match: [0, 12] },
    [],
  ])
})

test('a cast of version 1 may be one line of over 8 MiB, and one over its limit leaves nothing', async ({
  box,
}) => {
  box.write({ 'large.json': JSON.stringify({ ...V1, env: { PADDING: 'x'.repeat(9 * 2 ** 20) } }) })
  await box.json('recording', 'import', 'large.json')
  truncateSync(join(box.project, 'large.json'), MAX_CAST_V1_BYTES + 1)
  expect((await box.flk('recording', 'import', 'large.json')).stderr).toContain(
    'over the limit of 32 MiB for an asciicast of version 1',
  )
  expect(await box.json('recording', 'list')).toMatchObject([{ name: 'large', output_bytes: 14 }])
})

test('an import takes the name of no open pane, running or exited', async ({ box }) => {
  box.write({ 'build.cast': CAST, 'lint.cast': CAST })
  await box.json('pane', 'start', '--name', 'build', '--', 'cat')
  await box.json('pane', 'start', '--name', 'lint', '--', 'echo', '3 problems')
  await box.json('pane', 'wait', 'lint', '--until', 'exited')

  const names = []
  for (const file of ['build.cast', 'build.cast', 'lint.cast'])
    names.push((await box.json('recording', 'import', file)).name)
  expect(names).toEqual(['build-2', 'build-3', 'lint-2'])
  for (const name of ['build', 'lint']) {
    expect(await box.flk('recording', 'import', 'lint.cast', '--name', name)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Choose another name'),
    })
  }
  expect((await box.flk('pane', 'read', 'lint')).stdout).toBe('3 problems\n')
})

test('an upload that is refused, cancelled or abandoned leaves no file', async ({ box }) => {
  await box.json('pane', 'list')
  const client = await connectHost(new Home(box.home))
  const directory = join(box.home, 'run', 'uploads')
  const listUploads = () => (existsSync(directory) ? readdirSync(directory) : [])
  const sendPart = (upload: string, offset: number, end: number, bytes = CAST.length) => {
    const data = Buffer.from(CAST.slice(offset, end)).toString('base64')
    return client.call('recording.upload', { upload, file_name: 'old.json', bytes, offset, data })
  }

  await expect(sendPart(randomUUID(), 0, 20, 20)).rejects.toThrow(/^old\.json is cut short/)
  await expect(sendPart(randomUUID(), 20, 40)).rejects.toThrow('was interrupted')
  await expect(sendPart(randomUUID(), 0, 20, 2 ** 30)).rejects.toThrow('over the limit of 500 MiB')
  const [cancelled, abandoned, complete] = [randomUUID(), randomUUID(), randomUUID()]
  for (const upload of [cancelled, abandoned, complete]) expect(await sendPart(upload, 0, 20)).toBeNull()
  await client.call('recording.cancel_upload', { upload: cancelled })
  expect(await sendPart(complete, 20, Infinity)).toMatchObject({ id: 'p1', name: 'old' })
  expect(listUploads()).toEqual([abandoned])
  client.close()
  await expect.poll(listUploads).toEqual([])
})
