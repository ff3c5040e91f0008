import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import sirv from 'sirv'
import { messageOf, Refusal } from '../api/refusal.ts'
import { MACHINE_HEADER } from '../api/window.ts'
import { installation } from '../store/installation.ts'
import type { Kernel } from './kernel.ts'
import { SignIn, type Keeping } from './sign-in.ts'

const HEADERS = {
  // xterm.js and the layout write style elements of their own; script has no such exception.
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
    "font-src 'self' data:; connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; " +
    "frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'same-origin',
}

/** Takes over a WebSocket handshake that has passed the token, Origin and Host checks. */
export type Upgrade = (request: IncomingMessage, socket: Duplex, head: Buffer) => void

/** The other machine that a listener stands for, under `flk connect`. */
export interface Machine {
  name: string
  reachable(): boolean
}

/** The page asks with HEAD whether its host is there, and learns from the answer which machine that is. */
function answerFor({ name, reachable }: Machine, response: ServerResponse): void {
  response.writeHead(reachable() ? 200 : 503, { [MACHINE_HEADER]: encodeURIComponent(name) }).end()
}

type Ground = Keeping & Pick<Kernel, 'onClose'>

/** Serves the window on loopback. A WebSocket offers the protocols `flock` and its token. */
export class WebListener {
  readonly #kernel: Ground
  readonly #signIn: SignIn
  readonly #server: Server
  readonly #upgrades = new Map<string, Upgrade>()
  #address = ''

  constructor(kernel: Ground, machine?: Machine) {
    this.#kernel = kernel
    this.#signIn = new SignIn(kernel)
    const files = sirv(installation.renderer, { dev: true, etag: true })
    this.#server = createServer((request, response) => {
      for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value)
      // The page needs no ranges, and sirv throws on one that runs backwards.
      delete request.headers.range
      if (request.headers.host !== this.#address) response.writeHead(403).end()
      else if (request.method === 'POST' && request.url === '/sign-in') this.#redeem(request, response)
      else if (request.method === 'HEAD' && machine) answerFor(machine, response)
      else files(request, response)
    })
    const sockets = new Set<Duplex>()
    this.#server.on('upgrade', (request, socket, head) => {
      sockets.add(socket)
      socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy())
      const upgrade = this.#upgrades.get(request.url?.split(/[/?]/)[1] ?? '')
      if (upgrade && this.#admits(request)) upgrade(request, socket, head)
      else socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    })
    kernel.onClose(() => {
      this.#server.close().closeAllConnections()
      for (const socket of sockets) socket.destroy()
    })
  }

  /** Handles WebSockets whose path starts with `/segment`. */
  route(segment: string, upgrade: Upgrade): void {
    this.#upgrades.set(segment, upgrade)
  }

  /** With no port given, the last one is tried first, so that an open window finds the new host. */
  async listen(port: number | undefined): Promise<void> {
    const bind = (wanted: number) => once(this.#server.listen(wanted, '127.0.0.1'), 'listening')
    await bind(port ?? this.#kernel.documents.get<number>('port') ?? 0).catch((error: unknown) => {
      if (port !== undefined) throw new Refusal(`Cannot listen on port ${port}: ${messageOf(error)}`)
      // An open window offers its token to whatever has the port.
      this.#signIn.revokeAll()
      return bind(0)
    })
    const bound = (this.#server.address() as AddressInfo).port
    this.#kernel.documents.set('port', bound)
    this.#address = `127.0.0.1:${bound}`
  }

  signInUrl(): string {
    return `http://${this.#address}/#code=${this.#signIn.newCode()}`
  }

  /** Where to connect, and a token that holds until `signal` aborts. */
  lend(signal: AbortSignal): { address: string; token: string } {
    return { address: this.#address, token: this.#signIn.lend(signal) }
  }

  #fromOwnPage({ headers }: IncomingMessage): boolean {
    return headers.host === this.#address && headers.origin === `http://${this.#address}`
  }

  #admits(request: IncomingMessage): boolean {
    const [protocol, token = ''] = request.headers['sec-websocket-protocol']?.split(/, */) ?? []
    return this.#fromOwnPage(request) && protocol === 'flock' && this.#signIn.admits(token)
  }

  #redeem(request: IncomingMessage, response: ServerResponse): void {
    const code = String(request.headers['flock-code'])
    const token = this.#fromOwnPage(request) ? this.#signIn.redeem(code) : undefined
    response.writeHead(token ? 200 : 403, { 'Cache-Control': 'no-store' }).end(token)
  }
}
