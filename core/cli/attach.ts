import { once } from 'node:events'
import { Refusal } from '../api/refusal.ts'
import { RESET_INPUT_MODES, type FromViewer, type ToViewer } from '../api/terminal-stream.ts'
import { dial } from '../panes/dial.ts'
import { reachDaemon } from '../store/daemon.ts'
import { Home } from '../store/home.ts'
import { ClipboardGuard } from '../terminal/clipboard-guard.ts'
import { call } from './client.ts'

/** Ctrl+], as it is sent plainly, by the kitty keyboard protocol, and by xterm's modifyOtherKeys. */
const DETACH = /\x1d|\x1b\[93;(?:5|69|133|197)(?::\d)?u|\x1b\[27;5;93~/

/**
 * What this terminal answers to the program's queries. The pane host has answered them already. Shift+F3
 * and its kin read the same as a cursor report on the first row, and are lost with it.
 */
const ANSWERS =
  /\x1b(?:\[[?>][\d;]*[cnu]|\[\??[\d;]+(?:R|\$y)|\[[\d;]+[nt]|[\]P_][^\x07\x1b]+(?:\x07|\x1b\\))/g

/** Leaves the alternate screen if it is on, without moving the cursor if it is not. */
const NORMAL_SCREEN = `${RESET_INPUT_MODES}\x1b[?1047l${RESET_INPUT_MODES}\x1b[r\x1b(B`

/** Shows a pane in the terminal that runs this command, until Ctrl+] or the pane's exit. */
export async function attach(pane: string): Promise<void> {
  const { stdin, stdout } = process
  const { id, ticket } = await call('pane.attach', { pane })
  if (!stdin.isTTY || !stdout.isTTY)
    throw new Refusal('Attaching needs a terminal. Use `flk pane read` in a script.')
  const socket = await reachDaemon(new Home(), 'pane-host')
  if (!socket) throw new Refusal('The pane host stopped.')
  const { stream, opened } = dial(socket, `/terminal/${id}`, ticket)
  const tell = (message: FromViewer) => stream.send(JSON.stringify(message))
  const fit = () => tell({ type: 'layout', cols: stdout.columns, rows: stdout.rows })
  const guard = new ClipboardGuard()
  let ending: string | undefined
  const end = (why: string) => {
    ending ??= why
    stream.close()
  }

  stream.on('message', (data: Buffer, binary) => {
    if (binary) return void stdout.write(guard.pass(data), () => tell({ type: 'ack', bytes: data.length }))
    const message: ToViewer = JSON.parse(data.toString())
    if (message.type === 'snapshot') stdout.write(`${NORMAL_SCREEN}\x1b[H\x1b[2J${message.data}`)
    if (message.type === 'exit') end(`${id} has exited`)
  })
  stdin.setRawMode(true)
  await opened
  fit()
  tell({ type: 'focus' })
  stdout.on('resize', fit)
  stdin.on('data', (bytes: Buffer) => {
    const [keys = '', ...after] = bytes.toString('latin1').replace(ANSWERS, '').split(DETACH)
    if (keys) stream.send(Buffer.from(keys, 'latin1'))
    if (after.length > 0) end(`detached from ${id}`)
  })
  process.on('SIGTERM', () => end(`detached from ${id}`))

  await once(stream, 'close')
  stdin.setRawMode(false).pause()
  stdout.write(`${NORMAL_SCREEN}\x1b[${stdout.rows}H\n[${ending ?? 'the pane host stopped'}]\n`)
}
