// The demo's host. It is a process apart from `flk demo`, so that it clears up even if that is killed.
import { once } from 'node:events'
import { messageOf } from '../api/refusal.ts'
import { startHost } from '../host/host.ts'
import { disableAsarSupport } from '../store/asar.ts'
import { startGuide } from './guide.ts'
import { Scratch } from './scratch.ts'

disableAsarSupport()

/** What it tells `flk demo`, once. */
export type DemoStart = { problem?: string }

const tell = (start: DemoStart) => new Promise((sent) => process.send?.(start, sent))

async function serve(scratch: Scratch): Promise<void> {
  if (!process.connected) return
  const ending = Promise.race(['disconnect', 'SIGTERM'].map((event) => once(process, event)))
  const env = scratch.furnish()
  for (const name of Object.keys(process.env)) delete process.env[name]
  Object.assign(process.env, env)

  const host = await startHost({ home: scratch.home })
  try {
    host.services.workspaces.confine = {
      to: scratch.root,
      why: 'The demo keeps to its scratch repository, since all that it holds is deleted when it ends. Run `flk` for your own folders.',
    }
    await startGuide(host, scratch.shop)
    await tell({})
    const stopped = await Promise.race([ending.then(() => false), host.closed.then(() => true)])
    if (!stopped) await host.stop()
  } finally {
    // What is still unsaved would be deleted with the folder, so nothing waits for it.
    await host.close()
  }
}

const [root] = process.argv.slice(2)
// The folder is deleted at the end, so it is never guessed.
if (!root || !process.send) throw new Error('Only `flk demo` starts this.')
const scratch = new Scratch(root)
void serve(scratch)
  .catch((error: unknown) => tell({ problem: messageOf(error) }))
  .then(() => scratch.remove())
  .then(() => process.exit(0))
