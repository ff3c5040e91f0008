import { connectHost } from '../../core/cli/client.ts'
import { Home } from '../../core/store/home.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { Checkout } from './checkout.ts'
import { executeStep } from './commands/execute.ts'
import { Oracle } from './oracle/oracle.ts'
import { createProject } from './project.ts'
import { waitForQuiescence } from './quiescence.ts'
import { formatStep, type Outcome, type Step } from './steps.ts'
import type { World } from './world.ts'

export type History = { step: Step; outcome?: Outcome }[]

/** Plays steps on a new repository and host, and consults the oracle after each. An error lists the steps so far. */
export async function playSequence(
  box: Sandbox,
  label: string,
  createSteps: (world: World) => Iterable<Step>,
) {
  createProject(box)
  // The host must be started by `flk`, with the sandbox's environment.
  await box.json('runs')
  const { call, close } = await connectHost(new Home(box.home))
  const project = new Checkout(box.project, box.env)
  const world: World = { box, call, project, oracle: new Oracle(project), runs: new Map(), tasks: new Map() }
  const history: History = []
  try {
    for (const step of createSteps(world)) {
      const entry: History[number] = { step }
      history.push(entry)
      entry.outcome = await executeStep(world, step)
      world.oracle.verifyStep(step, entry.outcome, await waitForQuiescence(world))
    }
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : cause
    throw new Error(`${label}, step ${history.length}: ${reason}\n\n${formatHistory(history)}`, { cause })
  } finally {
    close()
  }
  return { history, verdictCounts: world.oracle.checks.countVerdicts() }
}

export function formatHistory(history: History): string {
  return history.map(({ step, outcome }, index) => `${index + 1}. ${formatStep(step, outcome)}`).join('\n')
}
