import { version } from '../../package.json'
import type { Clock } from '../api/clock.ts'
import { Refusal } from '../api/refusal.ts'
import { COMPILE_CACHE, pruneCompileCache } from '../store/compile-cache.ts'
import { Home } from '../store/home.ts'
import { systemClock } from '../store/system-clock.ts'
import { apiRoute } from './api-route.ts'
import { openKernel, type Kernel } from './kernel.ts'
import { takeSeat, type Seat } from './seat.ts'
import { startServices, type Services } from './services.ts'
import { listenOnSocket } from './socket-listener.ts'
import type { UncaughtErrors } from './uncaught-errors.ts'
import { noticeUpgrade, requireAdoptable } from './upgrade.ts'
import { WebListener } from './web-listener.ts'

export interface HostOptions {
  home?: Home
  port?: number
  clock?: Clock
  /** A host that a command started for its own use, which steps down for the app or `flk serve`. */
  background?: boolean
  /** The handler of a process that needs one before and after its host. By default the host has its own. */
  uncaughtErrors?: UncaughtErrors
}

export interface Host {
  kernel: Kernel
  services: Services
  signInUrl(): string
  /** Ends the host alone. Panes live on. */
  close(): Promise<void>
  /** Ends every pane and the pane host, and the host once it has saved all. Refuses if that has to wait. */
  stop(): Promise<void>
  closed: Promise<void>
}

/** Starts the one host of a data folder in this process. */
export async function startHost(options: HostOptions = {}, taken?: Seat): Promise<Host> {
  const { home = new Home(), clock = systemClock } = options
  const seat = taken ?? (await takeSeat(home))
  let kernel: ReturnType<typeof openKernel> | undefined
  let closing: Promise<void> | undefined
  const { promise: closed, resolve: ended } = Promise.withResolvers<void>()
  const close = () => (closing ??= Promise.resolve(kernel?.close()).finally(seat.leave).finally(ended))
  // The answer to the call that closes the host has to go out first.
  const closeSoon = () => void setImmediate(close)

  try {
    kernel = openKernel(home, clock, options.uncaughtErrors)
    const { views, events, backlog } = kernel
    const web = new WebListener(kernel)
    web.route('api', apiRoute(kernel))
    const services = await startServices(kernel, web, seat)
    if (services.panes.startedInPane && !options.background) {
      throw new Refusal('Only the developer may open Flock, and this process runs inside a Flock pane.')
    }
    const stop = async () => {
      // Panes first, since a command in one would start another host.
      await services.panes.host.stop()
      const saved = backlog.flush()
      void backlog.drained().then(closeSoon)
      if (backlog.isDamaged) closeSoon()
      if (saved || backlog.isDamaged) return
      throw new Refusal(
        `${backlog.stall?.cause} The panes have ended. The host stays until it has saved all, and then ends. ` +
          `\`kill ${process.pid}\` ends it now, and loses what is unsaved.`,
      )
    }
    kernel.router.serve({
      'host.sign_in_url': () => ({ url: web.signInUrl() }),
      'host.link': (_, { signal }) => ({ ...web.lend(signal), version }),
      'host.stop': stop,
      'host.step_down': ({ pane_protocol }) => {
        if (!options.background) {
          throw new Refusal(
            `Flock is already running as process ${process.pid}. Run \`flk\` to open it. ` +
              'To restart it, end it and start it again: panes live on.',
          )
        }
        requireAdoptable(services.panes, pane_protocol)
        if (!backlog.flush())
          throw new Refusal(`${backlog.stall?.cause} The host stays until it has saved all.`)
        closeSoon()
      },
      'view.watch': (_, { notify, signal }) =>
        signal.addEventListener(
          'abort',
          views.watch((change) => notify('view.changed', change)),
        ),
      'events.watch': ({ type }, { notify, signal }) =>
        signal.addEventListener(
          'abort',
          events.on((event) => (type ?? event.type) === event.type && notify('event', event)),
        ),
    })
    await web.listen(options.port)
    const lookForUpgrade = noticeUpgrade(kernel, services.attention)
    await listenOnSocket(kernel, (socket) => (lookForUpgrade(), services.placeCaller(socket)))
    kernel.background('Pruning the compile cache', async () => pruneCompileCache(home.folder(COMPILE_CACHE)))
    return { kernel, services, signInUrl: () => web.signInUrl(), close, stop, closed }
  } catch (error) {
    await close()
    throw error
  }
}
