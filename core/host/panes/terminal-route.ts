import { reachDaemon } from '../../store/daemon.ts'
import type { Kernel } from '../kernel.ts'
import type { Upgrade } from '../web-listener.ts'

/** Hands a terminal's WebSocket on to the pane host, byte for byte. */
export function terminalRoute(kernel: Kernel): Upgrade {
  return (request, window, head) =>
    kernel.background('Opening a terminal', async () => {
      const paneHost = await reachDaemon(kernel.home, 'pane-host')
      if (!paneHost || window.destroyed) {
        paneHost?.destroy()
        return window.destroy()
      }
      // The window's token is the second protocol that it offers, and goes no further.
      const headers = Object.entries({ ...request.headers, 'sec-websocket-protocol': 'flock' })
      const lines = [`GET ${request.url} HTTP/1.1`, ...headers.map(([name, value]) => `${name}: ${value}`)]
      paneHost.write(`${lines.join('\r\n')}\r\n\r\n`)
      paneHost.write(head)
      window.pipe(paneHost).pipe(window)
      window.on('close', () => paneHost.destroy())
      return paneHost.on('close', () => window.end())
    })
}
