import '@xterm/xterm/css/xterm.css'
import { Terminal, type IFunctionIdentifier, type ITerminalOptions } from '@xterm/xterm'
import { boundOutput } from '../../core/terminal/bounded-output.ts'
import { installCharacterWidths } from '../../core/terminal/character-width.ts'

const CSI_QUERIES: IFunctionIdentifier[] = [
  { final: 'c' },
  { prefix: '>', final: 'c' },
  { prefix: '>', final: 'q' },
  { final: 'n' },
  { prefix: '?', final: 'n' },
  { intermediates: '$', final: 'p' },
  { prefix: '?', intermediates: '$', final: 'p' },
  { prefix: '?', final: 'u' },
]
const COLOUR_OSCS = [4, 10, 11, 12]

/** A terminal that reads output as the pane host's does, and leaves every query for that one to answer. */
export function createTerminal(options: ITerminalOptions): Terminal {
  const terminal = new Terminal({
    allowProposedApi: true,
    logLevel: 'off',
    vtExtensions: { kittyKeyboard: true, colorSchemeQuery: false },
    ...options,
  })
  installCharacterWidths(terminal)
  boundOutput(terminal)
  const { parser } = terminal
  for (const query of CSI_QUERIES) parser.registerCsiHandler(query, () => true)
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true)
  for (const code of COLOUR_OSCS) parser.registerOscHandler(code, (data) => data.includes('?'))
  return terminal
}
