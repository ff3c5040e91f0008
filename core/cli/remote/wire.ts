// What the two ends of `flk connect` agree on. After one line of greeting they speak HTTP/2 over ssh's standard
// input and output, with a stream for each WebSocket, so the server need allow no port forwarding.
import type { Http2Session, Http2Stream } from 'node:http2'
import type { Duplex } from 'node:stream'

/** Whatever comes before it was printed by a shell profile. */
export const GREETING = '\nFLOCK-LINK\n'

/** The exit codes of the far end, beside the 1 of a refusal and the 255 of ssh itself. */
export const EXIT = { stopped: 70, no_flk: 71, no_node: 72 }

export const NOISY =
  'Something there keeps writing into the link, most likely from a shell profile. Have it print only in interactive shells.'

export const PING_MS = 3000
/** A link that is silent for five pings is taken for dead, since a lost network closes nothing. */
export const SILENCE_MS = 5 * PING_MS

/** HTTP/2's own 64 KiB would hold a link with 100 ms of delay to 640 KB/s. */
const WINDOW_BYTES = 1024 * 1024

/** The parts of a WebSocket's handshake that cross the link. Each end has its own token, Host and Origin. */
export const CARRIED_HEADERS = ['sec-websocket-key', 'sec-websocket-version', 'sec-websocket-extensions']

export function widen(session: Http2Session): void {
  session.settings({ initialWindowSize: WINDOW_BYTES })
  session.setLocalWindowSize(WINDOW_BYTES)
}

/** Joins a stream of the link to a socket, byte for byte, until either closes. */
export function splice(stream: Http2Stream, socket: Duplex): void {
  stream.pipe(socket).pipe(stream)
  stream.on('error', () => socket.destroy()).on('close', () => socket.end(() => socket.destroy()))
  socket.on('error', () => stream.destroy()).on('close', () => stream.end(() => stream.destroy()))
}
