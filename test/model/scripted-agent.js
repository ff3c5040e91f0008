// An agent whose edits the driver makes. Enter finishes its first turn, for which Flock then proposes. Each later
// turn ends as interrupted, so that Flock proposes nothing in the background. $HOME/RUN-TASK.turns counts the turns.
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'

const { HOME, FLOCK_RUN, FLOCK_TASK } = process.env
const RULE = '-'.repeat(20)
/** The pane host samples the screen, and must see the turn begin. */
const TURN_MS = 300

const drawInput = (draft) => process.stdout.write(`\x1b[?2004h\x1b[2J\x1b[H${RULE}\r\n> ${draft}\r\n${RULE}`)
const reportState = (state) => process.stdout.write(`\x1b]7501;state=${state}\x1b\\`)

function beginTurn() {
  appendFileSync(join(HOME, `${FLOCK_RUN}-${FLOCK_TASK}.turns`), '.')
  drawInput('')
  reportState('working')
}

let input = ''
process.stdin.setRawMode(true).setEncoding('utf8')
process.stdin.on('data', (text) => {
  input += text
  if (input === '\r') {
    reportState('done')
  } else if (input.endsWith('\x1b[201~\r')) {
    beginTurn()
    setTimeout(reportState, TURN_MS, 'idle')
  } else {
    return drawInput('[pasted text]')
  }
  input = ''
})
beginTurn()
