// What it costs to record and watch panes, beside tmux doing the same. It needs Linux.
// FLOCK_BENCH_CASTS names a folder of casts to use in place of the fixtures; FLOCK_BENCH_PARTS the parts to run.
import { cpus } from 'node:os'
import { commands } from './panes/commands.ts'
import { dispatch } from './panes/dispatch.ts'
import { printFigures } from './panes/figures.ts'
import { agentFlood, echo, logFlood } from './panes/floods.ts'
import { tours } from './panes/player.ts'
import { anHour, manyPanes, replay } from './panes/replay.ts'
import { start } from './panes/start.ts'
import { tmuxVersion } from './panes/supervisors.ts'
import { dialog, idle, paint } from './panes/window.ts'

const PARTS = new Map<string, () => Promise<void>>([
  ['replay', replay],
  ['hour', anHour],
  ['many', manyPanes],
  ['idle', idle],
  ['agent-flood', agentFlood],
  ['log-flood', logFlood],
  ['echo', echo],
  ['paint', paint],
  ['dialog', dialog],
  ['dispatch', dispatch],
  ['commands', commands],
  ['start', start],
])

const chosen = process.env.FLOCK_BENCH_PARTS?.split(',') ?? [...PARTS.keys()]
const unknown = chosen.find((name) => !PARTS.has(name))
if (unknown) throw new Error(`There is no part "${unknown}". There are: ${[...PARTS.keys()].join(', ')}.`)
if (tours.length === 0) throw new Error('There is no cast. Name each for its agent, as in claude-tour.cast.')

const machine = `${cpus().length} x ${cpus()[0].model}, Node ${process.versions.node}`
console.log(`${machine}, ${tmuxVersion()}, ${tours.length} casts. Each figure is a median (least to most).\n`)
console.log('| Work | Flock | Against | Ratio | Load |\n|---|---|---|---|---|')
for (const name of chosen) {
  await PARTS.get(name)()
  printFigures()
}
