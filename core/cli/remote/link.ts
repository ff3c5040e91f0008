import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { connect } from 'node:http2'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { setTimeout as delay } from 'node:timers/promises'
import { Refusal } from '../../api/refusal.ts'
import type { Upgrade } from '../../host/web-listener.ts'
import { explain, REFUSED, startScript, startSsh, type Destination } from './ssh.ts'
import { CARRIED_HEADERS, EXIT, GREETING, NOISY, PING_MS, SILENCE_MS, splice, widen } from './wire.ts'

/** Far more than any banner. A profile that prints this much is not going to stop. */
const MAX_NOISE_BYTES = 1024 * 1024
const KEPT_CHARACTERS = 8000
/** A master that ssh leaves behind may hold its stderr open, so the end of that is not waited for. */
const LAST_WORDS_MS = 300

/** One run of ssh, with the far end answering. */
export interface Link {
  /** False from the moment that it breaks, which can be well before ssh has ended. */
  isUp(): boolean
  carry: Upgrade
  /** Resolves when the link has dropped or Flock has been stopped there, and rejects if it cannot work. */
  ended: Promise<'dropped' | 'stopped'>
}

export interface LinkOptions {
  again: boolean
  signal: AbortSignal
  /** Each line from ssh, as it comes: it may be asking for a touch of a security key. */
  onSaid(line: string): void
}

/** Reads past what a shell profile prints. What follows the greeting stays in the stream. */
function greeting(output: Readable, name: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let heard = ''
    const hear = (chunk: Buffer) => {
      heard += chunk.toString('latin1')
      const at = heard.indexOf(GREETING, heard.length - chunk.length - GREETING.length)
      if (at < 0 && heard.length <= MAX_NOISE_BYTES) return
      output.off('data', hear).pause()
      if (at < 0) return reject(noisy(name))
      output.unshift(Buffer.from(heard.slice(at + GREETING.length), 'latin1'))
      resolve()
    }
    output.on('data', hear)
  })
}

const noisy = (name: string) => new Refusal(`Cannot use Flock on ${name}. ${NOISY}`)

const carriedHeaders = ({ headers }: IncomingMessage) =>
  Object.fromEntries(CARRIED_HEADERS.map((name) => [name, headers[name]]))

export async function openLink(destination: Destination, options: LinkOptions): Promise<Link> {
  const { name } = destination
  const { ssh, wire, stderr } = startSsh(destination, options)
  let said = ''
  const lines = createInterface(stderr).on('line', (line) => {
    said = `${said}${line}\n`.slice(-KEPT_CHARACTERS)
    if (REFUSED.test(line)) ssh.kill()
    else options.onSaid(line)
  })
  const saidAll = once(lines, 'close')
  const exited = new Promise<number | null>((resolve) => ssh.on('exit', resolve)).then(async (code) => {
    await Promise.race([saidAll, delay(LAST_WORDS_MS)])
    stderr.destroy()
    return code
  })

  wire.write(startScript(destination))
  const failed = exited.then((code) => Promise.reject(explain(destination, code, said)))
  await Promise.race([greeting(wire, name), failed]).catch((error: unknown) => {
    ssh.kill()
    wire.destroy()
    throw error
  })

  const session = connect('http://flock', { createConnection: () => wire })
  session.on('connect', () => widen(session))
  let garbled = false
  session.on('error', (error: NodeJS.ErrnoException) => {
    garbled = error.code === 'ERR_HTTP2_ERROR'
    if (garbled) ssh.kill()
  })
  let heard = { bytes: 0, pings_ago: 0 }
  const pinging = setInterval(() => {
    const bytes = wire.bytesRead
    heard = { bytes, pings_ago: bytes === heard.bytes ? heard.pings_ago + 1 : 0 }
    if (heard.pings_ago * PING_MS >= SILENCE_MS) ssh.kill()
    else if (!session.destroyed) session.ping(() => {})
  }, PING_MS)

  const isUp = () => !session.destroyed && !session.closed
  return {
    isUp,
    carry(request, socket, head) {
      if (!isUp()) return void socket.destroy()
      const stream = session.request({ ':method': 'POST', ':path': request.url, ...carriedHeaders(request) })
      stream.write(head)
      splice(stream, socket)
    },
    ended: exited.then((code) => {
      clearInterval(pinging)
      session.destroy()
      if (garbled) throw noisy(name)
      if (REFUSED.test(said)) throw explain(destination, code, said)
      return code === EXIT.stopped ? 'stopped' : 'dropped'
    }),
  }
}
