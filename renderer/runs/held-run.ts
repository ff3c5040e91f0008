import type { Need } from '../../core/api/attention.ts'
import { listed } from '../../core/api/listed.ts'
import { call } from '../host/connection.ts'
import { rowsOf, useSomeRow } from '../host/view.ts'
import { confirm } from '../ui/dialog.tsx'

/** Set while `run` lacks variables of its environment, and the host refuses whatever would run in it. */
export const findRunHold = (run: string) =>
  rowsOf('attention').find(({ held_run }) => held_run?.run === run)?.held_run
export const useIsRunHeld = (run: string | undefined) =>
  useSomeRow('attention', ({ held_run }) => held_run !== undefined && held_run.run === run)

/** The window has no shell to take the variables from, so it can only go on without them. */
export async function resumeWithoutVariables({ run, variables }: NonNullable<Need['held_run']>) {
  const isConfirmed = await confirm({
    title: `Resume run ${run} without these variables?`,
    body: `Its remaining tasks and checks will run without ${listed(variables, Infinity)}.`,
    action: 'Resume without them',
    danger: true,
  })
  if (isConfirmed) await call('run.resume', { run, drop_env: true })
}
