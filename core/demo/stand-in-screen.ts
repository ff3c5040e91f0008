import { emitKeypressEvents, type Key } from 'node:readline'
import { styleText } from 'node:util'

type Style = Parameters<typeof styleText>[0]

const LABEL = 'SCRIPTED STAND-IN, not a model'
const OPTIONS = ['Allow', 'Deny']
const BRACKETED_PASTE = '\x1b[?2004h'
const HIDE_CURSOR = '\x1b[?25l'

const paint = (style: Style | undefined, text: string) =>
  style ? styleText(style, text, { validateStream: false }) : text

const wrap = (text: string, width: number) =>
  text.match(new RegExp(`.{1,${width}}(?: |$)|.{${width}}`, 'gu'))?.map((line) => line.trimEnd()) ?? ['']

/** The terminal of a stand-in: what it has said, over an input box or a menu, as resources/demo/stand-in.toml reads them. */
export class StandInScreen {
  readonly #said: { text: string; style?: Style }[] = []
  #draft = ''
  #pasting = false
  #submit: ((prompt: string) => void) | undefined
  #menu: { question: string; chosen: number; answer(allowed: boolean): void } | undefined

  constructor() {
    emitKeypressEvents(process.stdin)
    process.stdin.setRawMode(true).on('keypress', (text: string | undefined, key: Key) => {
      this.#press(text ?? '', key)
      if (!this.#pasting) this.#draw()
    })
    process.stdout.on('resize', () => this.#draw()).write(BRACKETED_PASTE + HIDE_CURSOR)
  }

  say(text: string, style?: Style): void {
    for (const line of text.split('\n')) this.#said.push({ text: line, style })
    this.#draw()
  }

  ask(question: string): Promise<boolean> {
    return new Promise((answer) => {
      this.#menu = { question, chosen: 0, answer }
      this.#draw()
    })
  }

  /** Rests at the input box until a prompt is sent. */
  prompt(): Promise<string> {
    return new Promise((submit) => {
      this.#submit = submit
      this.#draw()
    })
  }

  #press(text: string, { name = '', ctrl }: Key): void {
    if (name.startsWith('paste-')) this.#pasting = name === 'paste-start'
    else if (this.#pasting) this.#draft += text.replace('\r', '\n')
    else if (this.#menu) this.#choose(this.#menu, name)
    else if (name === 'backspace') this.#draft = this.#draft.slice(0, -1)
    else if (ctrl) this.#draft = ''
    else if (name !== 'return') this.#draft += text.replace(/\p{Cc}/gu, '')
    else if (this.#draft && this.#submit) {
      this.#submit(this.#draft)
      this.#submit = undefined
      this.#draft = ''
    }
  }

  #choose(menu: { chosen: number; answer(allowed: boolean): void }, key: string): void {
    if (['up', '1'].includes(key)) menu.chosen = 0
    if (['down', '2', 'escape'].includes(key)) menu.chosen = 1
    if (!['return', 'escape', '1', '2'].includes(key)) return
    this.#menu = undefined
    menu.answer(menu.chosen === 0)
  }

  #foot(width: number): string[] {
    if (!this.#menu) {
      const rule = paint('gray', '─'.repeat(width))
      const draft = this.#draft.replace(/\s/g, ' ').slice(0, width - 2)
      return [rule, `> ${draft}`, rule, paint('gray', this.#submit ? 'ready' : 'working…')]
    }
    const { question, chosen } = this.#menu
    return [
      paint('yellow', '═'.repeat(width)),
      ` ${paint('bold', question)}`,
      ...OPTIONS.map((option, index) => ` ${index === chosen ? '>' : ' '} ${index + 1}. ${option}`),
    ]
  }

  #draw(): void {
    const width = Math.max(process.stdout.columns - 1, 10)
    const foot = this.#foot(width)
    const said = this.#said.flatMap(({ text, style }) => wrap(text, width).map((line) => paint(style, line)))
    const room = Math.max(process.stdout.rows - foot.length - 3, 1)
    const lines = [paint('magenta', LABEL.slice(0, width)), '', ...said.slice(-room), '', ...foot]
    process.stdout.write(`\x1b[H${lines.join('\x1b[K\r\n')}\x1b[J`)
  }
}
