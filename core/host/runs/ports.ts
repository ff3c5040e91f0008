import { once } from 'node:events'
import { createServer } from 'node:net'
import { Refusal } from '../../api/refusal.ts'
import type { EngineState } from '../../engine/engine-state.ts'

/** Below the range from which the system gives ports to outgoing connections. */
const FIRST_PORT = 21_000
const PORTS = 9000

async function isFree(port: number): Promise<boolean> {
  const server = createServer()
  const bound = await once(server.listen(port, '127.0.0.1'), 'listening').then(
    () => true,
    () => false,
  )
  await new Promise((resolve) => server.close(resolve))
  return bound
}

/** Ports are given in turn, so one comes round again only after thousands of tasks. */
const nextPort = new WeakMap<EngineState, number>()

export async function freePort(state: EngineState): Promise<number> {
  for (let tried = 0; tried < PORTS; tried++) {
    const turn =
      nextPort.get(state) ??
      [...state.tasks.values()].reduce(
        (most, { placement }) => Math.max(most, (placement.port ?? 0) + 1 - FIRST_PORT),
        0,
      )
    nextPort.set(state, turn + 1)
    const port = FIRST_PORT + (turn % PORTS)
    if (await isFree(port)) return port
  }
  throw new Refusal(`no port from ${FIRST_PORT} to ${FIRST_PORT + PORTS - 1} is free`)
}
