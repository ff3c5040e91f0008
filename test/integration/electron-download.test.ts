// Electron's real installer downloads from a mirror on loopback, whose archive holds a shell script as the binary.
import { execFile, execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { chmodSync, cpSync, existsSync, readdirSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished } from 'vitest'
import { version } from '../../node_modules/electron/package.json'
import { writeScript } from '../support/files.ts'
import { Installation } from '../support/installation.ts'
import { note } from '../support/runs.ts'
import { ROOT, type Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const BINARY = process.platform === 'darwin' ? 'Electron.app/Contents/MacOS/Electron' : 'electron'
/** File permissions apply to root only without this capability. */
const LAUNCHER = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-all'] : []

async function installWithMirror(box: Sandbox, packageMode: number) {
  writeScript(join(box.project, BINARY), 'echo "$0" >> ~/started')
  box.repository()
  const archive = execFileSync('git', ['archive', '--format=zip', 'HEAD'], { cwd: box.project, env: box.env })
  const mirror = { status: 200, requestCount: 0 }
  const server = createServer((_, response) => {
    mirror.requestCount++
    response.writeHead(mirror.status).end(archive)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())

  new Installation(box).install('one')
  const packageDirectory = join(box.root, 'installed/out/node_modules/electron')
  for (const name of ['install.js', 'package.json'])
    cpSync(join(ROOT, 'node_modules/electron', name), join(packageDirectory, name))
  const checksums = {
    [`electron-v${version}-${process.platform}-${process.arch}.zip`]: createHash('sha256')
      .update(archive)
      .digest('hex'),
  }
  box.write({ 'checksums.json': JSON.stringify(checksums) }, packageDirectory)
  box.write({ 'electron-versions/1.0.0/path.txt': 'electron' }, box.home)
  chmodSync(packageDirectory, packageMode)

  const env = {
    ...box.env,
    DISPLAY: 'none',
    BROWSER: 'true',
    ELECTRON_MIRROR: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
  }
  const openApp = async () => {
    const flk = join(box.root, 'installed/out/main/flk.cjs')
    const [program, ...args] = [...LAUNCHER, process.execPath, flk, '.']
    return (await promisify(execFile)(program, args, { cwd: box.project, env })).stderr
  }
  return { mirror, packageDirectory, openApp }
}

test('with a read-only package, Electron is downloaded once, into the data directory', async ({ box }) => {
  const { mirror, packageDirectory, openApp } = await installWithMirror(box, 0o555)
  try {
    expect(await openApp()).toMatch(/^Downloading Electron, once.*\n$/)
    expect(await openApp()).toBe('')
  } finally {
    chmodSync(packageDirectory, 0o755)
  }
  expect(note(box, 'started')).toBe(
    `${join(box.home, 'electron-versions', version, 'dist', BINARY)}\n`.repeat(2),
  )
  expect([mirror.requestCount, readdirSync(join(box.home, 'electron-versions'))]).toEqual([1, [version]])
})

test('a failed download reports its cause, and the next one fills a writable package', async ({ box }) => {
  const { mirror, packageDirectory, openApp } = await installWithMirror(box, 0o755)
  mirror.status = 404
  expect(await openApp()).toMatch(/could not be downloaded \(.*404.*\), so Flock runs in the browser/)
  mirror.status = 200
  expect(await openApp()).toMatch(/^Downloading Electron, once.*\n$/)
  expect(existsSync(join(packageDirectory, 'dist', BINARY))).toBe(true)
})
