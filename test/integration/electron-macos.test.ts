// The shell's macOS branches, against a scripted `electron` module and a scripted `osascript`. The host is real.
import { join } from 'node:path'
import { app, BrowserWindow, Notification, Tray } from 'electron'
import { expect, onTestFinished, vi } from 'vitest'
import { showAlerts } from '../../electron/alerts.ts'
import { FlockWindow } from '../../electron/window.ts'
import { writeScript } from '../support/files.ts'
import { hostInProcess } from '../support/host-in-process.ts'
import { note } from '../support/runs.ts'
import { test } from '../support/test.ts'

vi.mock('electron', async () => (await import('../support/scripted-electron.cjs')).default)
vi.mock('../../core/store/platform.ts', async (importOriginal) => ({
  ...(await importOriginal<object>()),
  MACOS: true,
}))
vi.mock('../../core/panes/darwin-processes.ts', (importOriginal) =>
  process.platform === 'darwin' ? importOriginal() : import('../../core/panes/unix.ts'),
)

test('a refused notification falls back to osascript, the Dock and the tray title', async ({ box }) => {
  writeScript(
    join(box.root, 'bin/osascript'),
    `cd '${box.env.HOME}'; printf '%s\\n' "$@" > part; mv part argv`,
  )
  vi.stubEnv('PATH', `${box.root}/bin:${box.env.PATH}`)
  onTestFinished(() => void vi.unstubAllEnvs())
  const bounce = vi.spyOn(app.dock, 'bounce')
  const host = await hostInProcess(box)
  const tray = new Tray('') as any
  showAlerts(host, new FlockWindow(host), tray)

  const text = '-e " & (do shell script "id") & "\\'
  const script = `printf '\\033]9;%s\\a' "$0"; exec cat`
  const pane = await box.json('pane', 'start', '--name', 'build', '--', 'sh', '-c', script, text)
  const { instances } = Notification as any
  await expect.poll(() => [instances.length, tray.title]).toEqual([1, '1'])
  expect(bounce).not.toHaveBeenCalled()

  instances[0].emit('failed', {}, 'UNErrorDomain error 1')
  await expect.poll(() => note(box, 'argv')).toBeDefined()
  const [source, texts] = note(box, 'argv').split('\n--\n')
  const [{ title, detail }] = await box.json('needs')
  expect(texts).toBe(`${title}\n${detail}\n`)
  expect(texts).toContain(text)
  expect(source).not.toContain('shell script')
  expect(bounce).toHaveBeenCalledOnce()

  await box.json('pane', 'close', pane.id)
  await expect.poll(() => tray.title).toBe('')
})

test('a full-screen window is hidden only after it has left full screen', async ({ box }) => {
  const window = new FlockWindow(await hostInProcess(box))
  const native = (BrowserWindow as any).latest
  const showInFullScreen = () => (window.show(), native.setFullScreen(true), native.finishTransition())

  showInFullScreen()
  native.close()
  native.close()
  expect(native).toMatchObject({ isVisible: true, requestedFullScreen: false })
  native.finishTransition()
  expect(native).toMatchObject({ isVisible: false, fullScreen: false })

  // Showing it during the transition cancels the hide.
  showInFullScreen()
  native.close()
  window.show()
  native.finishTransition()
  expect(native.isVisible).toBe(true)
  native.close()
  expect(native.isVisible).toBe(false)
})
