import { WebSocketServer, type WebSocket } from 'ws'
import { MAX_FRAME_BYTES } from '../api/bounded-json.ts'
import { RpcPeer } from '../api/rpc.ts'
import { OPERATOR } from './caller.ts'
import type { Kernel } from './kernel.ts'
import type { Router } from './router.ts'
import type { ClientPeer } from './socket-listener.ts'
import type { Upgrade } from './web-listener.ts'

function serve(router: Router, client: WebSocket): void {
  const gone = new AbortController()
  const peer: ClientPeer = new RpcPeer(
    (text) => client.send(text),
    (name, params) =>
      router.call(name, params, {
        caller: OPERATOR,
        signal: gone.signal,
        notify: (what, value) => peer.notify(what, value),
      }),
  )
  client.on('message', (data) => peer.receive(String(data)).catch(() => client.terminate()))
  // The library closes the connection itself, with a code that says why.
  client.on('error', () => {})
  client.on('close', () => {
    peer.close('The window went away.')
    gone.abort()
  })
}

/** Serves the contract to a signed-in window, which is the operator. */
export function apiRoute({ router }: Kernel): Upgrade {
  const server = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES })
  return (request, socket, head) =>
    server.handleUpgrade(request, socket, head, (client) => serve(router, client))
}
