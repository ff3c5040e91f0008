import type { Socket } from 'node:net'
import { TOO_LARGE } from '../api/bounded-json.ts'
import type { Methods } from '../api/method.ts'
import { refusalText, RpcPeer, type Serve } from '../api/rpc.ts'
import { LineSplitter } from './line-splitter.ts'

/** Speaks JSON-RPC over a socket, one message to a line. A line over `limit` bytes ends it. */
export function socketPeer<Remote extends Methods, Heard = Record<never, never>, Told = Record<never, never>>(
  socket: Socket,
  { serve, limit = Infinity, gone }: { serve?: Serve; limit?: number; gone: string },
): RpcPeer<Remote, Heard, Told> {
  const peer = new RpcPeer<Remote, Heard, Told>((text) => socket.write(`${text}\n`), serve)
  const lines = new LineSplitter(limit)
  const refuse = () => {
    socket.pause().write(`${refusalText(TOO_LARGE)}\n`)
    socket.destroySoon()
  }
  socket.on('data', (chunk: Buffer) => {
    for (const { text } of lines.take(chunk)) {
      if (text === undefined) return refuse()
      peer.receive(text).catch(() => socket.destroy())
    }
    if (lines.overfull) refuse()
  })
  socket.on('error', () => socket.destroy())
  socket.on('close', () => peer.close(gone))
  return peer
}
