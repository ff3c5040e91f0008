import { FitAddon } from '@xterm/addon-fit'
import { SearchAddon } from '@xterm/addon-search'
import { WebLinksAddon } from '@xterm/addon-web-links'
import type { ITerminalOptions, Terminal } from '@xterm/xterm'
import { MIN_LAYOUT } from '../../core/api/terminal-stream.ts'
import { emulatorOf } from '../../core/terminal/emulator.ts'
import { isMac } from '../commands/keys.ts'
import { currentSettings } from '../host/settings.ts'
import { attempt } from '../ui/toasts.tsx'
import { createTerminal } from './create-terminal.ts'
import { PaneStream } from './pane-stream.ts'
import { spareWork } from './spare-work.ts'
import { echoDrawn } from './turns.ts'

const SCROLLBACK_ROWS = 10_000
/** A drag resizes the program once it rests, since each resize makes an agent repaint all it has said. */
const SETTLE_MS = 60

/** A plain click selects text or belongs to the program, so a link wants the platform's modifier too. */
function openLink(event: MouseEvent, url: string): void {
  if ((isMac ? event.metaKey : event.ctrlKey) && /^https?:\/\//i.test(url))
    open(url, '_blank', 'noopener,noreferrer')
}

function clipboardKey(event: KeyboardEvent): 'copy' | 'paste' | undefined {
  if (event.key === 'Insert' && event.shiftKey) return 'paste'
  if (event.altKey || !(isMac ? event.metaKey : event.ctrlKey && event.shiftKey)) return undefined
  // The key code is the Latin letter on a Cyrillic or Greek layout too.
  return ({ 67: 'copy', 86: 'paste' } as const)[event.keyCode as 67 | 86]
}

/** Option+Left, Option+Right and Option+Delete, as the word commands that shells bind. xterm.js 6 maps none. */
const MAC_WORD_KEYS = new Map([
  ['\x1b[1;3D', '\x1bb'],
  ['\x1b[1;3C', '\x1bf'],
  ['\x1b[3;3~', '\x1bd'],
])

/** The input to send in place of `sequence`, which is xterm.js's encoding of `event`. */
function translateKey(terminal: Terminal, sequence: string, event: KeyboardEvent): string | undefined {
  // Without the kitty protocol Shift+Enter is plain Enter. A line feed is a new line to an agent, and Enter to a shell.
  if (sequence === '\r' && event.shiftKey) return '\n'
  const usesKittyProtocol = emulatorOf(terminal).coreService.kittyKeyboard.flags !== 0
  return isMac && !usesKittyProtocol ? MAC_WORD_KEYS.get(sequence) : undefined
}

/** The terminal of a pane that is in view: it takes the keyboard and mouse, and offers the pane its size. */
export class LiveTerminal {
  readonly terminal: Terminal
  readonly search = new SearchAddon()
  readonly #pane: string
  readonly #fit = new FitAddon()
  readonly #resizes: ResizeObserver
  #stream: PaneStream | undefined
  #settling: ReturnType<typeof setTimeout> | undefined
  #exited = false

  constructor(pane: string, element: HTMLElement, options: ITerminalOptions) {
    this.#pane = pane
    const links = {
      hover: (_: MouseEvent, url: string) =>
        void (element.title = `${url}\n${isMac ? '⌘' : 'Ctrl'}-click to open`),
      leave: () => element.removeAttribute('title'),
    }
    const terminal = createTerminal({
      ...options,
      scrollback: SCROLLBACK_ROWS,
      scrollbar: { width: 10 },
      macOptionClickForcesSelection: true,
      linkHandler: { activate: openLink, ...links },
    })
    this.terminal = terminal
    for (const addon of [this.#fit, this.search, new WebLinksAddon(openLink, links)])
      terminal.loadAddon(addon)
    terminal.open(element)
    spareWork(terminal)
    // Its caret cannot be seen, but each blink would cost a frame. A CSS module would rename the keyword.
    terminal.textarea?.style.setProperty('caret-animation', 'manual')
    this.#carryInput()
    terminal.onRender(() => document.activeElement === terminal.textarea && echoDrawn())
    terminal.parser.registerOscHandler(52, (data) => (this.#copyForProgram(data), true))
    terminal.textarea?.addEventListener('focus', () => this.#stream?.tell({ type: 'focus' }))
    element.addEventListener('mouseup', () => currentSettings().copy_on_select && this.copy())
    terminal.onDimensionsChange(() => this.scheduleFit())
    this.#resizes = new ResizeObserver(() => this.scheduleFit())
    this.#resizes.observe(element)
  }

  /** Shows the pane until the returned function is called. */
  attach(): () => void {
    const stream = new PaneStream(this.#pane, this.terminal, ({ type }) => {
      if (type === 'size') return
      this.#exited = type === 'exit'
      this.#offerSize()
    })
    this.#stream = stream
    this.#offerSize()
    if (document.hasFocus() && document.activeElement === this.terminal.textarea)
      stream.tell({ type: 'focus' })
    return () => stream.close()
  }

  configure(options: ITerminalOptions): void {
    this.terminal.options = options
  }

  scheduleFit(): void {
    clearTimeout(this.#settling)
    this.#settling = setTimeout(() => this.#offerSize(), SETTLE_MS)
  }

  copy(): void {
    if (this.terminal.hasSelection())
      void attempt(navigator.clipboard.writeText(this.terminal.getSelection()))
  }

  dispose(): void {
    clearTimeout(this.#settling)
    this.#resizes.disconnect()
    this.terminal.dispose()
  }

  /** A program may write the clipboard while it has the keyboard, and may never read it. */
  #copyForProgram(data: string): void {
    const encoded = data.slice(data.indexOf(';') + 1)
    if (document.activeElement !== this.terminal.textarea || !/^[\w+/]+=*$/.test(encoded)) return
    const write = async () => {
      const bytes = Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))
      await navigator.clipboard.writeText(new TextDecoder().decode(bytes))
    }
    // Malformed output, or a window in the background, is nothing to tell the developer of.
    write().catch(() => {})
  }

  #offerSize(): void {
    const size = this.#fit.proposeDimensions()
    if (!size || size.cols < MIN_LAYOUT.cols || size.rows < MIN_LAYOUT.rows) return
    this.#stream?.tell({ type: 'layout', ...size })
    // No program is left to resize, so what it printed is wrapped to fit here.
    if (this.#exited) this.terminal.resize(size.cols, size.rows)
  }

  #carryInput(): void {
    const { terminal } = this
    const encoder = new TextEncoder()
    let replacement: string | undefined
    terminal.attachCustomKeyEventHandler((event) => {
      const action = clipboardKey(event)
      if (action === 'copy' && event.type === 'keydown') {
        event.preventDefault()
        this.copy()
      }
      // Left to the browser, the key pastes with no permission to ask for.
      return action === undefined
    })
    terminal.onKey(({ key, domEvent }) => (replacement = translateKey(terminal, key, domEvent)))
    terminal.onData((text) => {
      this.#stream?.input(encoder.encode(replacement ?? text))
      replacement = undefined
    })
    terminal.onBinary((bytes) => this.#stream?.input(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))))
  }
}
