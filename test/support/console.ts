import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import type WebSocket from 'ws'
import { RpcPeer } from '../../core/api/rpc.ts'
import { Screen } from '../../core/terminal/screen.ts'
import type { Sandbox } from './sandbox.ts'
import { signIn } from './sign-in.ts'

/** One terminal of a window: it follows the stream of a pane into a screen of its own. */
class Viewer {
  screen = new Screen({ cols: 80, rows: 24 })
  snapshots = 0
  exited = false
  output = ''
  acknowledging = true
  socket: WebSocket
  #owed = 0

  constructor(socket: WebSocket) {
    this.socket = socket
    socket.on('message', (data: Buffer, binary) => {
      if (binary) {
        this.screen.write(data)
        this.output += data.toString('latin1')
        this.#owed += data.length
        return this.acknowledging && this.acknowledge()
      }
      const message = JSON.parse(String(data))
      this.exited = message.type === 'exit'
      if (message.type === 'size') this.screen.resize(message)
      if (message.type !== 'snapshot') return
      this.snapshots += 1
      this.screen = new Screen(message)
      this.screen.write(message.data)
    })
  }

  acknowledge() {
    this.tell({ type: 'ack', bytes: this.#owed })
    this.#owed = 0
  }

  tell(message: object) {
    this.socket.send(JSON.stringify(message))
  }

  type(text: string) {
    this.socket.send(Buffer.from(text))
  }

  /** Resolves once the pane host has handled all that was sent before. */
  async settled() {
    this.socket.ping()
    await once(this.socket, 'pong')
  }
}

/** A signed-in window without a page: the host's API, and terminal streams. */
export class Console {
  box: Sandbox
  peer: RpcPeer<any, any>
  token: string
  open: (path: string) => WebSocket

  constructor(box: Sandbox) {
    this.box = box
  }

  /** Starts a host, or a new one after the last has ended, unless it is given the URL of one. */
  async connect(signInUrl?: string) {
    Object.assign(this, await signIn(signInUrl ?? (await this.box.serve())))
    const socket = this.open('/api')
    const peer = (this.peer = new RpcPeer((text) => socket.send(text)))
    socket
      .on('message', (data) => peer.receive(String(data)))
      .on('close', () => peer.close('The host stopped.'))
    await once(socket, 'open')
    return this
  }

  call(name: string, params: object = {}): Promise<any> {
    return this.peer.call(name, params)
  }

  /** Starts a bash script in a pane. */
  run(script: string, options: object = {}) {
    return this.call('pane.start', { command: ['bash', '-c', script], cwd: this.box.project, ...options })
  }

  /** Starts an interactive bash, and waits for its prompt. */
  async shell(options: object = {}) {
    const pane = await this.run('PS1="ready> " exec bash --norc', options)
    await this.shows(pane, 'ready>')
    return pane
  }

  send({ id }: { id: string }, text: string) {
    return this.call('pane.send', { pane: id, text })
  }

  async read({ id }: { id: string }, all = false): Promise<string> {
    return (await this.call('pane.read', { pane: id, all })).text
  }

  shows(pane: { id: string }, text: string | RegExp) {
    return expect.poll(() => this.read(pane), { interval: 20 }).toMatch(text)
  }

  exited({ id }: { id: string }) {
    return this.call('pane.wait', { pane: id, until: ['exited'] })
  }

  async row({ id }: { id: string }) {
    return (await this.call('pane.list', { all: true })).find((pane) => pane.id === id)
  }

  async view({ id }: { id: string }) {
    const viewer = new Viewer(this.open(`/terminal/${id}`))
    await once(viewer.socket, 'message')
    return viewer
  }

  /** The text of a file in the project, once a pane has written a line to it. */
  async written(name: string) {
    const path = join(this.box.project, name)
    await expect
      .poll(() => existsSync(path) && readFileSync(path, 'utf8').endsWith('\n'), { interval: 20 })
      .toBe(true)
    return readFileSync(path, 'utf8').trimEnd()
  }
}
