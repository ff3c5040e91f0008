import { emulatorOf, type Row } from './emulator.ts'

/** More than any script or emoji stacks on one letter. */
const MAX_CELL_LENGTH = 64

const boundRows = new WeakSet<Row>()

/**
 * xterm.js obeys a count of two billion one step at a time, and stacks accents on a cell without end. A few
 * bytes in a file that an agent prints would hang every pane, so each is cut to what a screen can show.
 */
export function boundOutput(terminal: { cols: number; rows: number }): void {
  const { _inputHandler, buffers } = emulatorOf(terminal)
  const bound = (finals: string, most: () => number) => {
    for (const final of finals) {
      _inputHandler._parser.registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0] ?? 0, most())
        return false
      })
    }
  }
  bound('LMST^', () => terminal.rows)
  bound('IZ', () => terminal.cols)
  bound('b', () => terminal.cols * terminal.rows)

  const anyRow: Row = Object.getPrototypeOf(buffers.normal.getBlankLine())
  if (boundRows.has(anyRow)) return
  boundRows.add(anyRow)
  const { addCodepointToCell } = anyRow
  anyRow.addCodepointToCell = function (x, code, width) {
    if (this.getString(x).length < MAX_CELL_LENGTH) addCodepointToCell.call(this, x, code, width)
  }
}
