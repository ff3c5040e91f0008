// The pane host: a detached process that holds every PTY, so that panes outlive the host and the window.
import { randomUUID } from 'node:crypto'
import { createServer, type IncomingMessage } from 'node:http'
import { WebSocketServer } from 'ws'
import { MAX_TERMINAL_FRAME_BYTES } from '../api/limits.ts'
import { MAX_INPUT_BYTES } from '../api/panes.ts'
import { messageOf } from '../api/refusal.ts'
import { prune } from '../recording/prune.ts'
import { RecordingReader } from '../recording/reader.ts'
import { RecordingWriter } from '../recording/writer.ts'
import { AgentManifests } from '../store/agent-manifests.ts'
import { takeDaemonLock } from '../store/daemon-lock.ts'
import { listenAsDaemon } from '../store/daemon-socket.ts'
import { ALREADY_RUNNING, lastDaemonPid } from '../store/daemon.ts'
import { Home } from '../store/home.ts'
import { WINDOWS } from '../store/platform.ts'
import { systemClock } from '../store/system-clock.ts'
import { serveHostRequests } from '../windows/host-request.ts'
import { listJobs } from '../windows/jobs.ts'
import { BeatClock } from './beat-clock.ts'
import { importCast } from './cast-import.ts'
import { EnvironmentStore, getPaneEnvironmentKey } from './environment-store.ts'
import { HostConnection, type PaneHostHandlers } from './host-connection.ts'
import { PaneHost } from './pane-host.ts'
import { scrubPane } from './pane-scrub.ts'
import { PANE_HOST_PROTOCOL } from './protocol.ts'
import { supervisePanes } from './supervision.ts'
import { peerPid } from './system.ts'

/** How long it waits for the host that started it. */
const FIRST_HOST_MS = 30_000
/** How often it looks whether the disk has taken the last exit codes. */
const UNSAVED_MS = 1000
/** Bridges `flk restart` for a finished run, whose environment a retry, an update or a merge still needs. */
const NEXT_HOST_TIMEOUT_MS = 5000

async function run(): Promise<void> {
  const home = new Home()
  const unlock = takeDaemonLock(home, 'pane-host') ?? process.exit(ALREADY_RUNNING)
  if (WINDOWS) listJobs()
  const beats = new BeatClock(systemClock)
  const recordings = new RecordingWriter(home, beats)
  let hostPid = lastDaemonPid(home, 'host')
  const reader = new RecordingReader(home)
  recordings.replacing.on(() => reader.close())
  const panes = new PaneHost(recordings, reader, beats, () => [process.pid, hostPid])
  const host = new HostConnection(panes, recordings, beats)
  const tickets = new Map<string, string>()
  const environments = new EnvironmentStore()
  await panes.recover()

  const exit = () => {
    recordings.close()
    unlock()
    process.exit(0)
  }
  // The answer to the call that stops it has to go out first.
  const stop = () =>
    panes
      .stop()
      .catch(console.error)
      .then(() => void setImmediate(exit))
  let nextHostTimer: NodeJS.Timeout | undefined
  const exitIfUnused = () => {
    if (host.attached || panes.rows.live().length > 0) return
    if ((environments.isPinned || nextHostTimer) && !host.wasDeclined) return
    if (recordings.behind) setTimeout(exitIfUnused, UNSAVED_MS)
    else exit()
  }

  const waitForNextHost = () => {
    clearTimeout(nextHostTimer)
    const expire = () => {
      nextHostTimer = undefined
      exitIfUnused()
    }
    if (environments.hasRunEnvironments) nextHostTimer = setTimeout(expire, NEXT_HOST_TIMEOUT_MS)
    exitIfUnused()
  }

  const handlers: PaneHostHandlers = {
    ...supervisePanes(panes, new AgentManifests(home), beats),
    hello: () => ({ protocol: PANE_HOST_PROTOCOL, pid: process.pid, live: panes.rows.live().length }),
    watch: ({ after }) => host.watch(recordings.panes(after)),
    start: (spec) => ({ id: panes.start(spec) }),
    restart: ({ id, command, cwd, env }) => panes.restart(id, command, env, cwd),
    write: ({ id, text }) => panes.live(id).input(Buffer.from(text), true),
    screen: ({ id }) => panes.screenText(id),
    flush: ({ id }) => panes.flush(id),
    save: () => recordings.savePanes(),
    record: ({ id, recorded }) => panes.setRecorded(id, recorded),
    import: async (file) => ({ id: await importCast(home, panes, recordings, file) }),
    prune: (filter) => {
      recordings.sealAbandonedTails()
      return prune(recordings.database, filter)
    },
    erase: ({ scrubs }) => {
      for (const scrub of scrubs) {
        const pane = panes.rows.byId(scrub.id)
        if (pane) panes.save(scrubPane(pane, scrub), 'soon')
      }
      return recordings.erase()
    },
    repair: () => recordings.repair(),
    restore: ({ panes: rows }) => {
      const now = Date.now()
      for (const pane of rows.filter(({ id }) => !panes.rows.byId(id)))
        panes.save({ ...pane, state: 'exited', state_since: now, exited_at: now, interrupted: !pane.closed })
    },
    pause: ({ ids }) => panes.pause(ids),
    resume: ({ ids }) => panes.resume(ids),
    close: ({ id }) => panes.close(id),
    rename: ({ id, name }) => panes.rename(id, name),
    ticket: ({ id }) => {
      const ticket = randomUUID()
      tickets.set(ticket, id)
      return ticket
    },
    theme: (theme) => panes.setTheme(theme),
    keep_environment: ({ key, env }) => environments.set(key, env),
    find_environment: ({ key }) => environments.get(key) ?? null,
    pin_environments: ({ keys }) => environments.setPinnedKeys(keys),
    stop,
  }

  /** The host checks who may do what, so no one else gets in but by a ticket from it. */
  const admits = ({ socket, headers }: IncomingMessage, id: string | undefined) => {
    const ticket = String(headers['flock-ticket'])
    hostPid = lastDaemonPid(home, 'host')
    return peerPid(socket) === hostPid || (id && tickets.get(ticket) === id && tickets.delete(ticket))
  }
  const control = new WebSocketServer({ noServer: true, maxPayload: 8 * MAX_INPUT_BYTES })
  const terminals = new WebSocketServer({ noServer: true, maxPayload: MAX_TERMINAL_FRAME_BYTES })
  const server = createServer().on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy())
    const id = /^\/terminal\/(\w+)/.exec(request.url ?? '')?.[1]
    const exists = id ? panes.rows.byId(id) : request.url === '/control'
    if (!exists || !admits(request, id)) return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    const sockets = id ? terminals : control
    sockets.handleUpgrade(request, socket, head, (client) => {
      client.on('error', () => client.terminate())
      if (id) return panes.viewers(id).add(client)
      host.serve(client, handlers)
      client.on('close', waitForNextHost)
    })
  })
  if (WINDOWS) server.on('request', serveHostRequests(home))
  await listenAsDaemon(server, home, 'pane-host')

  panes.changed.on(({ pane }) => pane.state === 'exited' && setImmediate(exitIfUnused))
  panes.changed.on(({ pane }) => pane.closed && environments.delete(getPaneEnvironmentKey(pane.id)))
  setTimeout(exitIfUnused, FIRST_HOST_MS)
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, stop)
  // A fault in one pane's handling must not end every agent.
  process.on('uncaughtException', (error) => console.error(error))
}

run().catch((error: unknown) => {
  console.error(messageOf(error))
  process.exit(1)
})
