import { Refusal } from '../../api/refusal.ts'
import type { RunContext } from './run-context.ts'

export function serveSlots({ kernel, engine, lookup }: RunContext): void {
  kernel.router.serve({
    'slot.list': ({ run: id }, { caller }) => {
      const run = lookup.runFor(caller, id)
      const names = new Set([...engine.state.blackboard.keys(), ...(run?.blackboard.keys() ?? [])])
      return Array.from(names, (name) => engine.getSlot(run, name))
    },
    'slot.get': ({ name, run }, { caller }) => engine.getSlot(lookup.runFor(caller, run), name),
    'slot.set': ({ name, value, if_version, run: id }, { caller }) => {
      const writer = lookup.workerOf(caller)
      const run = lookup.runFor(caller, id)
      if (writer && writer.run !== run?.id) throw new Refusal('A task writes only the slots of its own run.')
      const shared = !run?.blackboard.has(name) && engine.state.blackboard.has(name) && !writer
      return engine.setSlot(shared ? undefined : run, name, value, writer, if_version)
    },
  })
}
