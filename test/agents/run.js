// `npm run test:agents [-- PLAYWRIGHT ARGUMENTS]`: real agents, with no network and none of the caller's environment.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { browserOnPath, ensureBrowser } from '../../scripts/browser.js'
import { installAndBuild, ROOT, run } from '../../scripts/set-up.js'

if (process.platform !== 'linux') {
  console.error('The agent tests need Linux, for a network namespace.')
  process.exit(1)
}

const here = join(ROOT, 'test/agents')
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
const installed = ([name, version]) => {
  const folder = join(here, 'node_modules', name)
  return existsSync(folder) && manifestOf(folder).version === version
}

installAndBuild()
await ensureBrowser()
if (!Object.entries(manifestOf(here).devDependencies).every(installed)) {
  console.error('Installing the four agents, which take 1.2 GB.')
  run('npm', ['ci', '--include=dev', '--loglevel=error'], { cwd: here })
}

const home = mkdtempSync(join(tmpdir(), 'flock-agents-'))
process.on('exit', () => rmSync(home, { recursive: true, force: true }))
const programs = [process.execPath, browserOnPath()].filter(Boolean)
const env = {
  PATH: [...programs.map((program) => dirname(program)), '/usr/bin:/bin:/usr/sbin:/sbin'].join(delimiter),
  HOME: home,
  LANG: 'C.UTF-8',
  PLAYWRIGHT_BROWSERS_PATH:
    process.env.PLAYWRIGHT_BROWSERS_PATH ??
    join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'ms-playwright'),
}

// An ordinary user is root just long enough to bring loopback up.
const [uid, gid] = [process.getuid(), process.getgid()]
const asRoot = uid === 0 ? [] : ['--map-root-user']
const asSelf = uid === 0 ? [] : ['unshare', `--map-user=${uid}`, `--map-group=${gid}`]
const isolated = [...asRoot, '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...asSelf]
const playwright = [process.execPath, 'node_modules/@playwright/test/cli.js', 'test', '--config', here]
run('unshare', [...isolated, ...playwright, ...process.argv.slice(2)], { env })
