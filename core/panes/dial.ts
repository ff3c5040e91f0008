import { once } from 'node:events'
import type { Socket } from 'node:net'
import { WebSocket } from 'ws'

/** Opens a WebSocket on a connection to the pane host. Add listeners first, then await `opened`. */
export function dial(
  socket: Socket,
  path: string,
  ticket = '',
): { stream: WebSocket; opened: Promise<unknown> } {
  const stream = new WebSocket(`ws://pane-host${path}`, {
    createConnection: () => socket,
    headers: { 'flock-ticket': ticket },
    perMessageDeflate: false,
    maxPayload: 0,
  })
  stream.on('error', () => stream.terminate())
  return { stream, opened: once(stream, 'open') }
}
