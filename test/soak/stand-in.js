// A stand-in agent with the toy agent's screen. Its first draft fails the check, and its second passes.
import { appendFileSync, existsSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'

const { FLOCK_RUN, FLOCK_TASK, SOAK_WITNESS } = process.env
const file = resolve(`${FLOCK_TASK}.txt`)
const screen = { line: 'A stand-in agent.', draft: '', busy: false }

function draw(change) {
  const { line, draft, busy } = Object.assign(screen, change)
  const rule = '-'.repeat(20)
  const rows = [line, rule, `> ${draft}`, rule, busy ? 'busy' : '']
  process.stdout.write(`\x1b[?2004h\x1b[2J\x1b[H${rows.join('\r\n')}`)
}

function endTurn() {
  try {
    writeFileSync(file, existsSync(file) ? `${FLOCK_RUN}/${FLOCK_TASK}\n` : 'draft\n')
    draw({ busy: false, line: 'Done.' })
  } catch (error) {
    draw({ busy: false, line: `! ${error.code}` })
  }
}

let unread = ''
process.stdin.setRawMode(true).setEncoding('utf8')
process.stdin.on('data', (text) => {
  unread += text
  // oxlint-disable-next-line no-control-regex
  for (let key; (key = /^(?:\x1b\[200~[^]*?\x1b\[201~|[^\x1b])/.exec(unread)?.[0]);) {
    unread = unread.slice(key.length)
    if (key.length > 1) draw({ draft: key.slice(6, -6).replace(/\s+/g, ' ').slice(0, 60) })
    else if (key === '\x15') draw({ draft: '' })
    else if (key === '\r' && screen.draft) {
      appendFileSync(SOAK_WITNESS, `${FLOCK_RUN}/${FLOCK_TASK}\n`)
      draw({ draft: '', busy: true, line: 'Working.' })
      setTimeout(endTurn, 1500)
    }
  }
})
draw()
