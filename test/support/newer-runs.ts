import { join } from 'node:path'
import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import type { Sandbox } from './sandbox.ts'

/** Finishes enough runs that every earlier one is outside the latest 20. */
export async function finishNewerRuns(box: Sandbox) {
  box.write({ 'newer.toml': '[task.newer]\nrun = "true"' })
  const client = await connectHost(new Home(box.home))
  for (let index = 0; index < 20; index++) {
    const { id } = await client.call('run.start', { file: join(box.project, 'newer.toml') })
    await client.call('run.wait', { run: id })
  }
  client.close()
}
