import { basename } from 'node:path'
import { Worker } from 'node:worker_threads'
import type { Clock } from '../../api/clock.ts'
import type { Methods } from '../../api/method.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { RpcPeer } from '../../api/rpc.ts'
import type { Environment } from '../../panes/environment.ts'
import type { Plugin, PluginContext } from '../../plugins/plugin.ts'
import { installation } from '../../store/installation.ts'
import { WORKER_CODE_MB } from '../small-heap.ts'
import { CONTEXT_CALLS, type ContextCall } from './plugin-calls.ts'

const MAX_HEAP_MB = 1024

/**
 * Runs a user's plugin module in a worker that lives as long as `signal`. The worker keeps a plugin that
 * throws, spins or exits away from the host. It is no sandbox.
 */
export async function loadUserPlugin(
  path: string,
  timeoutMs: number,
  clock: Clock,
  signal: AbortSignal,
  env: Environment,
): Promise<Plugin> {
  signal.throwIfAborted()
  const worker = new Worker(installation.entry('plugin-worker'), {
    workerData: path,
    env,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB, codeRangeSizeMb: WORKER_CODE_MB },
    // The host's own stdout may be a stream of JSON.
    stdout: true,
  })
  worker.stdout.on('data', (bytes: Buffer) => process.stderr.write(bytes))
  let context: PluginContext | undefined
  const peer = new RpcPeer<Methods>(
    (text) => worker.postMessage(text),
    (name, args) => {
      if (!context || !CONTEXT_CALLS.includes(name as ContextCall))
        throw new Refusal(`There is no context.${name}.`)
      return Reflect.apply(context[name as ContextCall], context, args as unknown[])
    },
  )
  const end = (why: string) => {
    worker.removeAllListeners('exit')
    peer.close(why)
    void worker.terminate()
  }
  worker.on('message', (text: string) =>
    peer.receive(text).catch(() => end('it sent the host a message of its own')),
  )
  worker.on('error', (error) => end(messageOf(error)))
  worker.on('exit', (code) => end(`it exited with ${code}`))
  signal.addEventListener('abort', () => end('its attempt is over'))

  async function call<T>(name: string, input?: unknown, given?: PluginContext): Promise<T> {
    context = given
    const cancel = clock.after(timeoutMs, () =>
      end(`no answer within plugin_timeout (${timeoutMs / 1000} s)`),
    )
    try {
      return (await peer.call(name, { input, context: given })) as T
    } catch (error) {
      throw new Refusal(`the plugin ${basename(path)} failed in ${name}: ${messageOf(error)}`)
    } finally {
      cancel()
    }
  }
  return {
    manifest: await call('load'),
    encodeTask: (task, given) => call('encodeTask', task, given),
    verifyGoal: (observation, given) => call('verifyGoal', observation, given),
  }
}
