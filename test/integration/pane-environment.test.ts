import { expect } from 'vitest'
import { inheritedEnvironment, paneEnvironment, withoutLeaks } from '../../core/panes/environment.ts'
import { test } from '../support/test.ts'

test("npm, an AppImage and a parent agent leave nothing behind, and the user's own settings stay", () => {
  const own = { ANTHROPIC_MODEL: 'opus', CLAUDE_CODE_USE_BEDROCK: '1', CODEX_HOME: '/c', NODE_ENV: 'test' }
  expect(
    withoutLeaks({
      ...own,
      PATH: '/flock/node_modules/.bin:/tmp/.mount_x/usr/bin:/usr/bin',
      LD_LIBRARY_PATH: '/tmp/.mount_x/usr/lib',
      APPDIR: '/tmp/.mount_x',
      npm_execpath: '/npm',
      ELECTRON_RUN_AS_NODE: '1',
      CLAUDECODE: '1',
      CODEX_SANDBOX: 'seatbelt',
      GEMINI_CLI: '1',
      FLOCK_PANE: 'p1',
    }),
  ).toEqual({ ...own, PATH: '/usr/bin' })
})

test("an app opened from the desktop gets the login shell's environment, without its own NODE_ENV", async ({
  box,
}) => {
  box.write({ '.bash_profile': 'echo Welcome\nexport PATH=/opt/agents:$PATH NOTE="a=b\nc"\n' }, box.env.HOME)
  const own = { ...box.env, NODE_ENV: 'production' }
  const env = await inheritedEnvironment(own, true, 100_000)
  expect(env).toMatchObject({ PATH: expect.stringMatching(/^\/opt\/agents:/), NOTE: 'a=b\nc' })
  expect(env.NODE_ENV).toBeUndefined()
  expect(await inheritedEnvironment(own, false)).toEqual(box.env)
})

test('a login shell that hangs is given up on', async ({ box }) => {
  box.write({ '.bash_profile': 'mkfifo ~/never; read < ~/never\n' }, box.env.HOME)
  expect(await inheritedEnvironment(box.env, true, 100)).toEqual(box.env)
})

test("Flock's folders come first on the PATH, once", () => {
  expect(paneEnvironment({ PATH: '/usr/bin:/flock/bin' }, ['/flock/bin'], {}).PATH).toBe(
    '/flock/bin:/usr/bin',
  )
})
