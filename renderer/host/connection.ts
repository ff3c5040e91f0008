import { create } from 'zustand'
import { checkRequest } from '../../core/api/bounded-json.ts'
import type { Contract, HostEvent, Notifications } from '../../core/api/contract.ts'
import { Emitter } from '../../core/api/emitter.ts'
import type { Call } from '../../core/api/method.ts'
import { Refusal } from '../../core/api/refusal.ts'
import { Disconnected, RpcPeer } from '../../core/api/rpc.ts'
import { hostAnswers, machineName } from './machine.ts'
import { openSocket, redeemCode, storedToken } from './token.ts'
import { applyChange, replayAt } from './view.ts'

const FIRST_RETRY_MS = 200
const SLOWEST_RETRY_MS = 3000
/** A browser hides why a handshake failed. A host that serves the page yet fails it this often refuses the token. */
const REFUSALS_TO_SIGN_OUT = 3
/**
 * The methods that a replay may call: they only read, or concern the window itself. `landing.set_message` saves a
 * commit message that was typed before the replay, whose start closes that field.
 */
const HARMLESS =
  /^(replay|diff|layout|settings|attention|confirmation)\.|\.(list|get|read|status|history|trace|metrics|search|check_restart|set_message|export|theme|watch)$/

const gone = (machine = machineName()) =>
  machine ? `The link to ${machine} is down.` : 'The host is not running. Run `flk` to start it.'

export const useConnection = create<{ status: 'connecting' | 'connected' | 'reconnecting' | 'signed_out' }>(
  () => ({ status: 'connecting' }),
)

export const useConnected = () => useConnection(({ status }) => status === 'connected')

/** Whatever has been asked for with `events.watch`. */
export const hostEvents = new Emitter<HostEvent>()

let peer: RpcPeer<Contract, Notifications> | undefined

/** Rejects with a `Refusal` where the host refuses. `attempt` shows one to the developer. */
export const call: Call<Contract> = async (name, params) => {
  if (replayAt() !== undefined && !HARMLESS.test(name))
    throw new Refusal('This is a replay. Return to live first.')
  if (!peer) throw new Disconnected(gone())
  checkRequest(params)
  return peer.call(name, params)
}

/** Resolves when the socket closes, with whether it was ever open. */
function converse(): Promise<boolean> {
  const socket = openSocket('/api')
  const next = new RpcPeer<Contract, Notifications>((text) => socket.send(text))
  let isSnapshot = true
  next.on('view.changed', (change) => {
    applyChange(change, isSnapshot)
    if (isSnapshot) useConnection.setState({ status: 'connected' })
    isSnapshot = false
  })
  next.on('event', (event) => hostEvents.emit(event))
  socket.addEventListener('message', ({ data }) => void next.receive(data))
  socket.addEventListener('open', () => {
    peer = next
    next.call('view.watch', {}).catch(() => socket.close())
  })
  return new Promise((resolve) =>
    socket.addEventListener('close', () => {
      resolve(peer === next)
      peer = undefined
      next.close(gone())
    }),
  )
}

/** Signs in, and stays connected through restarts of the host. */
export async function connect(): Promise<void> {
  // A sign-in URL pasted into this tab differs only in its fragment, which loads nothing by itself.
  addEventListener('hashchange', () => location.reload())
  await Promise.all([redeemCode().catch(() => {}), hostAnswers()])
  let wait = FIRST_RETRY_MS
  for (let refusals = 0; storedToken() && refusals < REFUSALS_TO_SIGN_OUT;) {
    if (await converse()) {
      useConnection.setState({ status: 'reconnecting' })
      wait = FIRST_RETRY_MS
      refusals = 0
    } else refusals++
    do {
      await new Promise((resolve) => setTimeout(resolve, wait))
      if (await hostAnswers()) break
      wait = Math.min(wait * 2, SLOWEST_RETRY_MS)
      refusals = 0
    } while (storedToken())
  }
  useConnection.setState({ status: 'signed_out' })
}
