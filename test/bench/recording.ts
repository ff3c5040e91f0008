// What recordings cost on disk, and how seek and search fare as they grow.
// FLOCK_BENCH_CASTS names a folder of casts to use in place of the fixtures; FLOCK_BENCH_MB the sizes to try.
import { createHash } from 'node:crypto'
import { cpSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { formatBytes } from '../../core/api/bytes.ts'
import { connectHost, type Client } from '../../core/cli/client.ts'
import { screenAfter } from '../../core/recording/playback.ts'
import { Home } from '../../core/store/home.ts'
import { agentCasts } from '../support/casts.ts'
import { Sandbox } from '../support/sandbox.ts'
import { START, Studio } from '../support/studio.ts'

const SIZES_MB = (process.env.FLOCK_BENCH_MB ?? '100,1000').split(',').map(Number)
const AGENT_PANES = ['p1', 'p2', 'p3', 'p4']
const LOG_PANE = 'p5'
/** Agents repaint far more than they say. Logs are nearly all text, and so make most of the index. */
const LOG_SHARE = 0.1
const SAMPLES = 41

const hash = (n: number) => createHash('sha1').update(String(n)).digest('hex')
const logLine = (n: number) =>
  `\x1b[32mINFO\x1b[0m request ${hash(n).slice(0, 12)} GET /api/orders/${n} status=200 took ${n % 900}ms\r\n`

const SEARCHES = {
  'a common word': 'request',
  'a phrase from an agent': 'cart.js',
  'a path that is there once': 'orders/1234 status',
  'a hash that is there once': hash(77).slice(0, 12),
  'a number that is nowhere': '9081726354',
  'a pair of letters that is nowhere': 'qq',
  'one CJK character': '錯',
  'text that is nowhere': 'segmentation fault',
}

const casts = agentCasts(process.env.FLOCK_BENCH_CASTS)
const onDisk = (box: Sandbox) =>
  ['recordings.db', 'search.db'].reduce((sum, file) => sum + statSync(join(box.home, file)).size, 0)

function finish(studio: Studio) {
  studio.index.advance(studio.reader.lastChunk, () => false)
  studio.close()
}

async function measureSize() {
  const box = new Sandbox()
  const studio = new Studio(box.home)
  casts.forEach((cast, index) => studio.perform(`p${index}`, cast).recorder.close())
  finish(studio)
  const files = casts.reduce((sum, { bytes }) => sum + bytes, 0)
  const share = ((100 * onDisk(box)) / files).toFixed(1)
  console.log(
    `${casts.length} casts of ${formatBytes(files)} take ${formatBytes(onDisk(box))}, index included: ${share}%`,
  )
  await box.dispose()
}

const corpus = { bytes: 0, logged: 0, lines: 0, played: 0, end: START }

function grow(box: Sandbox, bytes: number) {
  const studio = new Studio(box.home)
  studio.clock.advanceTo(corpus.end)
  const log = studio.pane(LOG_PANE, { cols: 120, rows: 36 })
  if (corpus.bytes === 0) log.write('処理中の錯誤\r\n')
  while (corpus.bytes < bytes) {
    const cast = casts[corpus.played % casts.length]
    studio.perform(AGENT_PANES[corpus.played++ % AGENT_PANES.length], cast).recorder.close()
    corpus.bytes += cast.events.reduce(
      (sum, event) => sum + (event.type === 'output' ? Buffer.byteLength(event.data) : 0),
      0,
    )
    while (corpus.logged < corpus.bytes * LOG_SHARE) {
      const burst = Array.from({ length: 100 }, () => logLine(corpus.lines++)).join('')
      log.write(burst, 20)
      corpus.logged += burst.length
      corpus.bytes += burst.length
    }
  }
  log.recorder.close()
  corpus.end = studio.clock.now()
  for (const id of [...AGENT_PANES, LOG_PANE]) {
    const exited = {
      state: 'exited',
      state_since: corpus.end,
      exited_at: corpus.end,
      exit_code: 0,
      closed: true,
    }
    studio.writer.savePane({
      id,
      name: id,
      command: [],
      roles: [],
      started_at: START,
      mark: -1,
      ...exited,
    } as any)
  }
  finish(studio)
}

/** A copy of the recordings as they are now. It gets a host of its own, which is asked as the window asks. */
function copyOf(source: Sandbox) {
  const box = new Sandbox()
  cpSync(source.home, box.home, { recursive: true })
  return { box, end: corpus.end, host: undefined as Client }
}
type Copy = ReturnType<typeof copyOf>

async function seek({ host, end }: Copy, sample: number) {
  const at = Math.round(START + ((end - START) * (sample + 1)) / (SAMPLES + 1))
  const reel = await host.call('replay.reel', { pane: `p${(sample % 5) + 1}`, at })
  const bytes = Buffer.from(reel.data, 'base64')
  let offset = 0
  const events = reel.events.map((event) => ({
    ...event,
    data: bytes.subarray(offset, (offset += event.bytes)),
  }))
  screenAfter(events.filter((event) => event.at <= at) as any)?.text()
}

/** The sizes take turns, so that whatever else the machine does slows them alike. */
async function compare(copies: Copy[], work: (copy: Copy, sample: number) => Promise<unknown>) {
  const times = copies.map(() => [])
  for (let sample = -3; sample < SAMPLES; sample++) {
    for (const [index, copy] of copies.entries()) {
      const start = performance.now()
      await work(copy, Math.abs(sample))
      if (sample >= 0) times[index].push(performance.now() - start)
    }
  }
  return times.map((all) => {
    const at = (share: number) => all.toSorted((a, b) => a - b)[Math.floor(share * SAMPLES)].toFixed(1)
    return `${at(0.5)} (${at(0.1)} to ${at(0.9)})`
  })
}

await measureSize()
const source = new Sandbox()
const copies = SIZES_MB.map((megabytes) => (grow(source, megabytes * 1e6), copyOf(source)))
await source.dispose()
for (const copy of copies) {
  await copy.box.json('pane', 'list')
  copy.host = await connectHost(new Home(copy.box.home))
}

const row = (name: string, cells: string[]) => console.log(`| ${[name, ...cells].join(' | ')} |`)
row(
  `Median ms of ${SAMPLES} (10th to 90th percentile)`,
  SIZES_MB.map((megabytes) => `${megabytes} MB`),
)
row(
  'On disk',
  copies.map(({ box }) => formatBytes(onDisk(box))),
)
row('Seek', await compare(copies, seek))
for (const [name, text] of Object.entries(SEARCHES)) {
  const search = ({ host }: Copy) => host.call('recording.search', { text })
  const { hits } = await search(copies.at(-1))
  row(`Search for ${name} (${hits.length} found)`, await compare(copies, search))
}
for (const { host, box } of copies) {
  host.close()
  await box.dispose()
}
