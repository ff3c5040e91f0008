import type { TerminalTheme } from '../api/panes.ts'
import type { Screen } from '../terminal/screen.ts'

/** Output after which a program waits for an answer, so that it cannot wait for the next batch. */
export const QUERY = /\x1b(?:\[[>=?]?[\d;]*(?:[cnqt]|\$p)|\[\?u|\][\d;]+\?|P[$+]q)/

/** What programs are told until a window has said otherwise. */
export const DEFAULT_THEME: TerminalTheme = {
  foreground: '#e5e5e5',
  background: '#000000',
  cursor: '#e5e5e5',
  ansi: '000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff'
    .split(' ')
    .map((hex) => `#${hex}`),
}

const channels = (colour: string) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16))

/** The theme's sixteen, then xterm's colour cube and its greys. */
function paletteColour(theme: TerminalTheme, index: number): number[] {
  const themed = theme.ansi[index]
  if (themed) return channels(themed)
  if (index >= 232) return Array(3).fill(8 + (index - 232) * 10)
  const steps = [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6)
  return steps.map((step) => (step === 0 ? 0 : 55 + step * 40))
}

function colourReport(what: string, rgb: number[]): string {
  const parts = rgb.map((channel) => channel.toString(16).padStart(2, '0').repeat(2))
  return `\x1b]${what};rgb:${parts.join('/')}\x1b\\`
}

/** Says whether the theme is dark or light. */
export function schemeReport({ background }: TerminalTheme): string {
  const [red = 0, green = 0, blue = 0] = channels(background)
  return `\x1b[?997;${0.299 * red + 0.587 * green + 0.114 * blue < 128 ? 1 : 2}n`
}

/** Makes a pane's screen the one that answers its program's queries, with or without a window. */
export function answerQueries(
  screen: Screen,
  theme: () => TerminalTheme,
  answer: (text: string) => void,
): void {
  screen.replied.on(answer)
  const special = ['foreground', 'background', 'cursor'] as const
  for (const first of special.keys()) {
    // Each further parameter is about the next of the three colours.
    screen.onOsc(10 + first, (data) => {
      for (const [offset, asked] of data.split(';').entries()) {
        const name = special[first + offset]
        if (name && asked === '?') answer(colourReport(`${10 + first + offset}`, channels(theme()[name])))
      }
    })
  }
  screen.onOsc(4, (data) => {
    for (const [, index] of data.matchAll(/\b(\d+);\?/g)) {
      if (Number(index) < 256) answer(colourReport(`4;${index}`, paletteColour(theme(), Number(index))))
    }
  })
  screen.parser.registerCsiHandler({ prefix: '?', final: 'n' }, ([asked]) => {
    if (asked === 996) answer(schemeReport(theme()))
    return asked === 996
  })
}
