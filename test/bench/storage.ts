// What an export and a prune cost on a large recording. FLOCK_BENCH_MB is the size of each of the two casts.
import { createHash } from 'node:crypto'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { formatBytes } from '../../core/api/bytes.ts'
import { Sandbox } from '../support/sandbox.ts'

const MEGABYTES = Number(process.env.FLOCK_BENCH_MB ?? 20)
const LINES_PER_EVENT = 100
/** In the log with secrets, one event in so many assigns a token. */
const EVENTS_PER_SECRET = 2

const hash = (number: number) => createHash('sha1').update(String(number)).digest('hex')

function createCast(hasSecrets: boolean): string {
  const lines = ['{"version":2,"width":120,"height":36}']
  for (let event = 0, bytes = 0; bytes < MEGABYTES * 1e6; event++) {
    let output = hasSecrets && event % EVENTS_PER_SECRET === 0 ? `API_TOKEN=${hash(-event)}.x\r\n` : ''
    for (let line = event * LINES_PER_EVENT; line < (event + 1) * LINES_PER_EVENT; line++)
      output += `\x1b[32mINFO\x1b[0m request ${hash(line)} GET /api/orders/${line} status=200\r\n`
    bytes += output.length
    lines.push(JSON.stringify([event / 10, 'o', output]))
  }
  return lines.join('\n')
}

const box = new Sandbox()
async function measure(name: string, ...command: string[]) {
  const start = performance.now()
  await box.json('recording', ...command)
  console.log(`| ${name} | ${((performance.now() - start) / 1000).toFixed(1)} s |`)
}

box.write({ 'plain.cast': createCast(false), 'secrets.cast': createCast(true) })
await box.json('pane', 'start', '--name', 'small', '--', 'echo', 'hello')
for (const name of ['plain', 'secrets']) {
  await measure(`Import ${name}`, 'import', `${name}.cast`)
  await measure(`Export ${name}`, 'export', name, '-o', 'export.cast')
}
await box.json('search', 'hello')
const sizes = ['recordings.db', 'search.db'].map((file) => formatBytes(statSync(join(box.home, file)).size))
console.log(`| recordings.db, search.db | ${sizes.join(', ')} |`)
await measure('Prune one small pane', 'prune', '--pane', 'small')
await measure('Prune half', 'prune', '--pane', 'plain')
await box.dispose()
