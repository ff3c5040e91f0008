import type { WebSocket } from 'ws'
import { z } from 'zod'
import type { Size } from '../api/panes.ts'
import {
  MAX_COLS,
  MAX_ROWS,
  MIN_LAYOUT,
  RESET_INPUT_MODES,
  type FromViewer,
  type ToViewer,
} from '../api/terminal-stream.ts'

/** Unparsed output at a viewer past which the program waits for it. It bounds the lag after Ctrl+C. */
const WINDOW_BYTES = 128 * 1024
/** A viewer that holds its program up for this long with no progress is left behind, and gets a snapshot when it returns. */
const PATIENCE_MS = 1000
/** The first output goes out at once, as an echo must. What follows this closely shares one frame. */
const JOIN_MS = 4

/** Focus and mouse reports come from a window that is merely looked at. */
const REPORTS_ONLY = /^(?:\x1b\[(?:[IO]|<[\d;]+[Mm]|M...))+$/s

const Message: z.ZodType<FromViewer> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ack'), bytes: z.number().min(0) }),
  z.object({ type: z.literal('layout'), cols: z.int().catch(0), rows: z.int().catch(0) }),
  z.object({ type: z.literal('focus') }),
])

export interface Snapshot extends Size {
  data: string
  /** The start of a sequence or character that the next output completes, as latin1 text. */
  unfinished: string
}

/** The running program behind a terminal. */
export interface Viewed {
  input(bytes: Buffer, byHand: boolean): void
  resize(size: Size): void
  holdOutput(held: boolean): void
}

interface Viewer {
  socket: WebSocket
  unacknowledged: number
  behind: boolean
  layout?: Size
}

/** The terminals that show one pane. They stay through its exit and restart. */
export class Viewers {
  readonly #snapshot: () => Snapshot
  readonly #onUnused: () => void
  /** In the order of their claim to the pane's size. */
  #all: Viewer[] = []
  #program: Viewed | undefined
  #joined = ''
  #joining: NodeJS.Timeout | undefined
  #patience: NodeJS.Timeout | undefined

  /** `onUnused` is called once neither a program nor a terminal is left. */
  constructor(snapshot: () => Snapshot, onUnused = () => {}) {
    this.#snapshot = snapshot
    this.#onUnused = onUnused
  }

  get any(): boolean {
    return this.#all.length > 0
  }

  add(socket: WebSocket): void {
    const viewer: Viewer = { socket, unacknowledged: 0, behind: true }
    this.#all.push(viewer)
    socket.on('message', (data: Buffer, binary) => {
      try {
        if (binary) this.#type(viewer, data)
        else this.#hear(viewer, Message.parse(JSON.parse(data.toString())))
      } catch {
        socket.close(1008, 'The message was malformed, or more input than the pane can hold.')
      }
    })
    socket.on('close', () => {
      this.#all = this.#all.filter((other) => other !== viewer)
      this.#fit()
      this.#regulate()
      this.#reportIfUnused()
    })
    this.#catchUp(viewer)
  }

  started(program: Viewed): void {
    this.#program = program
    for (const viewer of this.#all) this.#catchUp(viewer)
    this.#fit()
  }

  exited(): void {
    this.#program = undefined
    this.#flush()
    for (const viewer of this.#all) if (!viewer.behind) this.#tellExit(viewer)
    this.#reportIfUnused()
  }

  resized(size: Size): void {
    this.#flush()
    for (const viewer of this.#all) if (!viewer.behind) this.#tell(viewer, { type: 'size', ...size })
  }

  /** Takes output as latin1 text. */
  output(bytes: string): void {
    if (this.#all.length === 0) return
    this.#joined += bytes
    if (this.#joining && this.#joined.length < WINDOW_BYTES / 4) return
    this.#flush()
    this.#joining ??= setTimeout(() => {
      this.#joining = undefined
      this.#flush()
    }, JOIN_MS)
  }

  #reportIfUnused(): void {
    if (!this.#program && !this.any) this.#onUnused()
  }

  #flush(): void {
    if (!this.#joined) return
    const bytes = Buffer.from(this.#joined, 'latin1')
    this.#joined = ''
    for (const viewer of this.#all) if (!viewer.behind) this.#send(viewer, bytes)
    this.#regulate()
  }

  #send(viewer: Viewer, bytes: Buffer): void {
    viewer.unacknowledged += bytes.length
    viewer.socket.send(bytes)
  }

  #tell(viewer: Viewer, message: ToViewer): void {
    viewer.socket.send(JSON.stringify(message))
  }

  #tellExit(viewer: Viewer): void {
    this.#send(viewer, Buffer.from(RESET_INPUT_MODES))
    this.#tell(viewer, { type: 'exit' })
  }

  #catchUp(viewer: Viewer): void {
    this.#flush()
    const { unfinished, ...snapshot } = this.#snapshot()
    viewer.behind = false
    this.#tell(viewer, { type: 'snapshot', ...snapshot })
    if (unfinished) this.#send(viewer, Buffer.from(unfinished, 'latin1'))
    if (!this.#program) this.#tellExit(viewer)
  }

  #regulate(): void {
    const slow = () => this.#all.filter((viewer) => !viewer.behind && viewer.unacknowledged > WINDOW_BYTES)
    const held = slow().length > 0
    if (held === (this.#patience !== undefined)) return
    clearTimeout(this.#patience)
    this.#patience = held
      ? setTimeout(() => {
          for (const viewer of slow()) viewer.behind = true
          this.#regulate()
        }, PATIENCE_MS)
      : undefined
    this.#program?.holdOutput(held)
  }

  #type(viewer: Viewer, bytes: Buffer): void {
    const byHand = bytes.length > 1024 || !REPORTS_ONLY.test(bytes.toString('latin1'))
    if (byHand) this.#claimSize(viewer)
    this.#program?.input(bytes, byHand)
  }

  #hear(viewer: Viewer, message: FromViewer): void {
    switch (message.type) {
      case 'ack':
        viewer.unacknowledged = Math.max(0, viewer.unacknowledged - message.bytes)
        if (!viewer.behind && viewer.unacknowledged > WINDOW_BYTES) this.#patience?.refresh()
        if (viewer.behind && viewer.unacknowledged < WINDOW_BYTES / 2) this.#catchUp(viewer)
        return this.#regulate()
      case 'layout':
        if (message.cols < MIN_LAYOUT.cols || message.rows < MIN_LAYOUT.rows) return
        viewer.layout = { cols: Math.min(message.cols, MAX_COLS), rows: Math.min(message.rows, MAX_ROWS) }
        return this.#fit()
      case 'focus':
        return this.#claimSize(viewer)
    }
  }

  #claimSize(viewer: Viewer): void {
    if (this.#all[0] === viewer) return
    this.#all = [viewer, ...this.#all.filter((other) => other !== viewer)]
    this.#fit()
  }

  #fit(): void {
    const layout = this.#all.find((viewer) => viewer.layout)?.layout
    if (layout) this.#program?.resize(layout)
  }
}
