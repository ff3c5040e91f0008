import { execFile } from 'node:child_process'
import { accessSync, constants, existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { formatBytes } from '../api/bytes.ts'
import { keysProblem } from '../api/keys.ts'
import { messageOf } from '../api/refusal.ts'
import type { Manifest } from '../detection/manifest.ts'
import { findAgent } from '../host/agents/shims.ts'
import { withoutLeaks } from '../panes/environment.ts'
import { diskSpace } from '../recording/disk-floor.ts'
import { listSetAsideFiles, verifyRecordings } from '../recording/replacement.ts'
import { RECORDINGS_FILE, SEARCH_FILE } from '../recording/schema.ts'
import { verifySearchIndex } from '../recording/search-index.ts'
import { AgentManifests } from '../store/agent-manifests.ts'
import { daemonPid } from '../store/daemon.ts'
import { DamagedDatabase } from '../store/damage.ts'
import { getLegacyDataDirectory } from '../store/data-folder.ts'
import { connect } from '../store/database.ts'
import type { Daemon, Home } from '../store/home.ts'
import { verifyJournal } from '../store/journal-file.ts'
import { JOURNAL_FILE } from '../store/journal-schema.ts'
import { WINDOWS } from '../store/platform.ts'
import { readSettings, SETTINGS_FILE } from '../store/settings-file.ts'
import { howToStart, throughSh } from '../windows/programs.ts'

const OLDEST_GIT = '2.34'
/** Some agents take seconds to say their version on a busy machine. */
const VERSION_TIMEOUT_MS = 60_000

/** Only a `problem` keeps Flock from working. */
type Verdict = { status: 'ok' | 'note' | 'problem'; detail: string }
export type Finding = Verdict & { name: string }

const ok = (detail: string): Verdict => ({ status: 'ok', detail })
const note = (detail: string): Verdict => ({ status: 'note', detail })
const problem = (detail: string): Verdict => ({ status: 'problem', detail })

async function versionOf(program: string): Promise<string> {
  const { file, args, ...options } = WINDOWS
    ? howToStart([program, '--version'], '', withoutLeaks(process.env))
    : { file: program, args: ['--version'] }
  const running = promisify(execFile)(file, args, { ...options, timeout: VERSION_TIMEOUT_MS })
  running.child.stdin?.end()
  const { stdout } = await running
  return /\d+\.\d+[\w.-]*/.exec(stdout)?.[0] ?? 'unknown version'
}

function atLeast(oldest: string, version: string): Verdict {
  const old = version.localeCompare(oldest, 'en', { numeric: true }) < 0
  return old ? problem(`${version}; Flock needs ${oldest} or later`) : ok(version)
}

function system(): Verdict {
  return ok(`${process.platform} ${process.arch}`)
}

async function nativeModules(): Promise<Verdict> {
  connect(':memory:').close()
  await Promise.all([import('node-pty'), import('koffi')])
  return ok('SQLite, PTY and system calls load')
}

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)))

function dataFolder({ root }: Home): Verdict {
  const found = nearestExisting(root)
  if (!statSync(found).isDirectory()) return problem(`${found} is not a folder`)
  accessSync(found, constants.W_OK)
  const detail = found === root ? root : `${root} (made at the first start)`
  // The legacy directory puts new worktrees in the home directory.
  const worktreesParent = root === getLegacyDataDirectory() ? homedir() : root
  if (!/\s/.test(worktreesParent)) return ok(detail)
  return note(`${detail}; its space breaks node-gyp and some Makefiles in worktrees, so set FLOCK_HOME`)
}

function disk({ root }: Home): Verdict {
  const { free_mb, floor_mb } = diskSpace(nearestExisting(root))
  const free = `${(free_mb / 1024).toFixed(1)} GB free`
  return free_mb < floor_mb ? problem(`${free}; recording pauses under ${Math.ceil(floor_mb)} MB`) : ok(free)
}

function settings(home: Home): Verdict {
  const file = home.path(SETTINGS_FILE)
  const { written, values } = readSettings(file)
  const typo = keysProblem(values.keys, process.platform === 'darwin')
  if (typo) return problem(`${file}: ${typo}`)
  return ok(Object.keys(written).length > 0 ? file : 'the defaults')
}

function checkDatabase(home: Home, file: string, verify: (home: Home) => void): Verdict {
  const path = home.path(file)
  if (!existsSync(path)) return ok('not made yet')
  const { size } = statSync(path)
  if (size === 0 && file === RECORDINGS_FILE) throw new DamagedDatabase(path, 'the file is empty')
  verify(home)
  return ok(`intact, ${formatBytes(size)}`)
}

async function daemon(home: Home, which: Daemon): Promise<Verdict> {
  const pid = await daemonPid(home, which)
  return pid ? ok(`running as process ${pid}`) : note('not running')
}

async function agent(home: Home, manifest: Manifest): Promise<Verdict> {
  const path = findAgent(home, manifest, withoutLeaks(process.env))
  return path ? ok(`${await versionOf(path)} at ${path}`) : note('not on the PATH')
}

/** Looks at all that Flock depends on. It starts no host and changes nothing. */
export function examine(home: Home): Promise<Finding[]> {
  const { manifests, problems } = new AgentManifests(home).all()
  const noGit = () => problem(`not found; install git ${OLDEST_GIT} or later`)
  const checks: [string, () => Verdict | Promise<Verdict>][] = [
    ['system', system],
    ['node', () => ok(process.versions.node)],
    ['native modules', nativeModules],
    ['git', () => versionOf('git').then((version) => atLeast(OLDEST_GIT, version), noGit)],
    ['data folder', () => dataFolder(home)],
    ['disk', () => disk(home)],
    ['settings', () => settings(home)],
    [JOURNAL_FILE, () => checkDatabase(home, JOURNAL_FILE, verifyJournal)],
    [RECORDINGS_FILE, () => checkDatabase(home, RECORDINGS_FILE, verifyRecordings)],
    [SEARCH_FILE, () => checkDatabase(home, SEARCH_FILE, verifySearchIndex)],
    ['host', () => daemon(home, 'host')],
    ['pane host', () => daemon(home, 'pane-host')],
  ]
  if (WINDOWS) checks.splice(4, 0, ['sh', () => ok(throughSh('', [], withoutLeaks(process.env)).file)])
  for (const path of listSetAsideFiles(home))
    checks.push(['set aside', () => note(`${path} was damaged; delete it once you have no more use for it`)])
  for (const manifest of manifests) checks.push([manifest.name, () => agent(home, manifest)])
  for (const mistake of problems) checks.push(['manifest', () => problem(mistake)])
  return Promise.all(
    checks.map(async ([name, check]) => {
      try {
        return { name, ...(await check()) }
      } catch (error) {
        return { name, ...problem(messageOf(error)) }
      }
    }),
  )
}
