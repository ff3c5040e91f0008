// `npm run soak -- [--seed N] [--minutes M] [-- PLAYWRIGHT ARGUMENTS]`: a busy flock under random faults.
import { mkdtempSync, rmdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { ensureBrowser } from '../../scripts/browser.js'
import { installAndBuild, run, succeeds } from '../../scripts/set-up.js'

function refuse(message) {
  console.error(`${message}\nUsage: npm run soak -- [--seed N] [--minutes M]`)
  process.exit(2)
}

function readArguments() {
  const options = { seed: { type: 'string', default: '1' }, minutes: { type: 'string', default: '30' } }
  try {
    return parseArgs({ options, allowPositionals: true })
  } catch (error) {
    return refuse(error.message)
  }
}

const { values, positionals } = readArguments()
if (!/^\d{1,9}$/.test(values.seed)) refuse(`The seed must be a whole number, not "${values.seed}".`)
if (!(Number(values.minutes) > 0)) refuse(`The minutes must be a number above 0, not "${values.minutes}".`)
if (process.platform !== 'linux') refuse('The soak needs Linux, where /proc shows which processes are left.')

installAndBuild()
await ensureBrowser()

const env = { ...process.env, SOAK_SEED: values.seed, SOAK_MINUTES: values.minutes }
const playwright = ['node_modules/@playwright/test/cli.js', 'test', '--config', 'test/soak', ...positionals]
const disk = mkdtempSync(join(tmpdir(), 'flock-soak-'))
process.on('exit', () => rmdirSync(disk))

// Only this namespace sees the mount, which goes with its last process.
// An ordinary user is root just long enough to make it.
const [uid, gid] = [process.getuid(), process.getgid()]
const asRoot = uid === 0 ? [] : ['--map-root-user']
const asSelf = uid === 0 ? [] : ['unshare', `--map-user=${uid}`, `--map-group=${gid}`]
const mount = 'mount -t tmpfs -o size=256m flock-soak "$0" && exec "$@"'
const onSmallDisk = [...asRoot, '--mount', 'sh', '-c', mount, disk, ...asSelf]
if (succeeds('unshare', [...onSmallDisk, 'true'], { stdio: 'ignore' })) {
  run('unshare', [...onSmallDisk, process.execPath, ...playwright], { env: { ...env, SOAK_DISK: disk } })
} else {
  console.error('The fault "full disk" is left out: it needs `unshare`, and root or user namespaces.')
  run(process.execPath, playwright, { env })
}
