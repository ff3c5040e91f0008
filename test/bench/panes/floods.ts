import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { cpuMs, note, noteLatency, range } from './figures.ts'
import { tours } from './player.ts'
import { besideTmux, type Supervisor } from './supervisors.ts'

const FLOOD_BYTES = 40e6
const ROUNDS = 5
const KEYS_PER_ROUND = 200

function agentOutput() {
  const once = Buffer.concat(tours.flatMap(({ output }) => output.map(({ data }) => data)))
  return Buffer.concat([...Array(Math.ceil(FLOOD_BYTES / once.length)).fill(once), Buffer.from('\x1bc')])
}

function logLines() {
  let text = ''
  for (let n = 0; text.length < FLOOD_BYTES; n++) {
    const request = Math.imul(n, 2654435761) >>> 0
    text += `\x1b[2m${new Date(n * 7).toISOString()}\x1b[0m \x1b[32mINFO\x1b[0m request ${request.toString(16)} GET /api/orders/${n} took ${n % 977}ms\n`
  }
  return Buffer.from(text)
}

/** Gives the command that prints it. */
function saved({ box }: Supervisor, output: Buffer) {
  box.write({ flood: output }, box.root)
  return `cat '${join(box.root, 'flood')}'`
}

/** Gives the script of a pane that floods until it is closed. */
export const endlessLog = (supervisor: Supervisor) => `while ${saved(supervisor, logLines())}; do :; done`

const flood = (of: string, output: Buffer) =>
  besideTmux(async (both) => {
    const [cat, megabytes] = [saved(both[0], output), output.length / 1e6]
    for (const _ of range(ROUNDS)) {
      for (const { name, pids, start, read, close } of both) {
        // Unread answers to the agents' queries must not be echoed.
        const pane = await start(`stty -echo; sleep 0.1; echo READY; ${cat}; echo THE-END; sleep 99`)
        while ((await read(pane)) === '') await delay(5)
        const [began, before] = [performance.now(), cpuMs(pids)]
        while (!(await read(pane)).includes('THE-END')) await delay(25)
        note(`Flood of ${of}: MB/s`, (1000 * megabytes) / (performance.now() - began), name)
        note(`Flood of ${of}: CPU, ms for each MB`, (cpuMs(pids) - before) / megabytes, name)
        await close(pane)
      }
    }
  })

export const agentFlood = () => flood('agent output', agentOutput())
export const logFlood = () => flood('log lines', logLines())

export const echo = () =>
  besideTmux(async (both) => {
    const script = endlessLog(both[0])
    for (const { name, start, attach, close } of both) {
      const type = await attach(await start('exec cat'))
      const measure = async (when: string, rounds: number) => {
        await delay(2000)
        for (const _ of range(rounds)) {
          const times = []
          while (times.length < KEYS_PER_ROUND) {
            const began = performance.now()
            await type('_')
            times.push(performance.now() - began)
            await delay(5)
          }
          noteLatency(`Key to echo ${when}`, times, name)
        }
      }
      await measure('when quiet', 1)
      const floods = await Promise.all(range(4).map(() => start(script)))
      await measure('beside four floods', 3)
      await Promise.all(floods.map(close))
    }
  })
