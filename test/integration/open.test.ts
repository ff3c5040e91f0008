import { existsSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../support/test.ts'

const signsIn = async (url: string) => {
  const { origin, hash } = new URL(url)
  return (
    await fetch(`${origin}/sign-in`, { method: 'POST', headers: { origin, 'flock-code': hash.slice(6) } })
  ).ok
}

test('a mistyped command is a usage error and starts nothing', async ({ box }) => {
  expect(await box.flk('stauts')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "status"?'),
  })
  expect((await box.flk('approve', 'c1')).stderr).toContain('Did you mean "flk claim approve"?')
  expect((await box.flk('lnk')).stderr).not.toContain('"link"')
  expect(await box.flk('pan', 'list')).toMatchObject({ code: 2, stderr: expect.stringContaining('"pane"') })
  expect((await box.flk('.', '..')).code).toBe(2)
  expect((await box.flk('status', 'extra')).code).toBe(2)
  expect(await box.flk('./missing')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not exist'),
  })
  expect(existsSync(box.home)).toBe(false)
})

test.runIf(process.platform === 'linux')(
  'with no display, flk says so and prints a URL that signs in',
  async ({ box }) => {
    const { code, stdout, stderr } = await box.flk('.')
    expect(code).toBe(0)
    expect(stderr).toContain('There is no display for Electron, so Flock runs in the browser.')
    expect(await signsIn(stdout.trim().split('\n').at(-1))).toBe(true)
  },
)

test('where Electron cannot start, the browser opens, and the printed URL still works', async ({ box }) => {
  box.write(
    { 'electron.sh': '#!/bin/sh\nexit 1\n', 'browser.sh': '#!/bin/sh\necho "$1" > "$0.url"\n' },
    box.root,
  )
  renameSync(join(box.root, 'electron.sh'), join(box.root, 'electron'))
  Object.assign(box.env, {
    DISPLAY: 'none',
    ELECTRON_OVERRIDE_DIST_PATH: box.root,
    BROWSER: join(box.root, 'browser.sh'),
  })

  const { stdout, stderr } = await box.flk('--json', '.')
  expect(stderr).toMatch(/Electron did not start .*, so Flock runs in the browser/)
  const opened = () => readFileSync(join(box.root, 'browser.sh.url'), 'utf8')
  await expect.poll(opened).toContain('#code=')
  expect(await signsIn(opened().trim())).toBe(true)
  expect(await signsIn(JSON.parse(stdout).url)).toBe(true)
})
