import { pathToFileURL } from 'node:url'
import { parentPort, workerData } from 'node:worker_threads'
import type { Methods } from '../../api/method.ts'
import { RpcPeer } from '../../api/rpc.ts'
import type { Plugin, PluginContext } from '../../plugins/plugin.ts'
import { disableAsarSupport } from '../../store/asar.ts'
import { CONTEXT_CALLS } from './plugin-calls.ts'

disableAsarSupport()

async function load(): Promise<Plugin> {
  const module = await import(/* @vite-ignore */ pathToFileURL(workerData).href)
  const plugin = module.default ?? module
  for (const name of ['encodeTask', 'verifyGoal']) {
    if (typeof plugin[name] !== 'function') throw new Error(`it exports no function ${name}`)
  }
  return plugin
}

const peer: RpcPeer<Methods> = new RpcPeer(
  (text) => parentPort?.postMessage(text),
  async (name, params) => {
    const plugin = await load()
    if (name !== 'encodeTask' && name !== 'verifyGoal') return plugin.manifest
    const { input, context } = params as { input: never; context: PluginContext }
    for (const call of CONTEXT_CALLS) {
      // JSON would turn an argument that was left undefined into null.
      const remote = (...args: unknown[]) =>
        peer.call(call, args.slice(0, args.findLastIndex((one) => one !== undefined) + 1))
      Object.assign(context, { [call]: remote })
    }
    return plugin[name](input, context)
  },
)
parentPort?.on('message', (text: string) => peer.receive(text))
