import type { Git } from '../../git/git.ts'
import { listCommits } from '../../git/repository.ts'
import type { Variables } from './chores.ts'
import type { RunBranch } from './ledger.ts'
import type { TaskEnvironments } from './task-environments.ts'

/** A command that a new tip must pass, once for each environment in which tasks have run it. */
export interface OwedCheck {
  command: string
  variants: (Variables & { timeout_ms?: number })[]
}

interface TaskCheck {
  task: string
  command: string
  timeout_ms?: number
  /** It has run on this very tree. */
  done?: boolean
}

/** `own`, then the checks of the claims that have landed since a commit, with none twice. */
export async function checksToRepeat(
  git: Git,
  run: RunBranch,
  since: string,
  environments: TaskEnvironments,
  own?: TaskCheck,
): Promise<OwedCheck[]> {
  const newer = new Set(await listCommits(git, run.tip, since))
  const landed = run.steps.flatMap(({ commit, claim }): TaskCheck[] =>
    claim?.check && newer.has(commit) ? [{ ...claim.check, task: claim.task }] : [],
  )
  const seen = new Set<string>()
  const owed = new Map<string, OwedCheck['variants']>()
  for (const { task, command, timeout_ms, done } of [...(own ? [own] : []), ...landed]) {
    const key = `${command}\0${environments.fingerprint(task)}`
    if (!seen.has(key) && !done) {
      await environments.requireRun(run.run)
      owed.set(command, [...(owed.get(command) ?? []), { ...(await environments.get(task)), timeout_ms }])
    }
    seen.add(key)
  }
  return [...owed].map(([command, variants]) => ({ command, variants }))
}
