import { endsOnApproval, type Claim } from '../api/claims.ts'
import type { TourStop } from '../api/demo.ts'
import type { Pane } from '../api/panes.ts'
import type { RunRow, TaskRow } from '../api/runs.ts'

/** One stand-in's task, with what it has led to. */
export interface Work {
  task: TaskRow
  pane?: Pane
  claim?: Claim
  reviewer?: Pane
}

export interface Situation {
  run?: RunRow
  lint?: TaskRow
  first?: Work
  second?: Work
  merged: boolean
}

type Stop = Omit<TourStop, 'id'>

const WELCOME: Stop = {
  step: 1,
  title: 'One task is waiting',
  text: 'Under Field, on the right, `lint` has too little pressure to start. Output from any pane adds to it. Watch its bar.',
  button: { label: 'Start a stand-in', move: 'first' },
  spot: 'field',
}

const END: Stop = {
  step: 6,
  title: 'That was the whole loop',
  text: 'All of it was recorded: click anywhere in the timeline below to replay that moment. When you end the demo, it tells you how to start a real agent.',
}

/** Where the developer has left the script, this says how to get back. */
function detour({ task, claim }: Work, step: number): Stop | undefined {
  if (task.asked || task.state === 'failed' || task.state === 'cancelled') {
    return {
      step,
      title: 'The stand-in has stopped',
      text: 'Its task waits for you, and Field says why. Its worktree is kept, so it can go on from where it was.',
      button: { label: 'Try again', move: 'retry' },
    }
  }
  if (claim?.freeze?.cause === 'operator') {
    const text = 'Nothing lands while it is frozen, and nothing that depends on it starts.'
    return { step, title: 'You froze the claim', text, todo: 'Click Unfreeze on its card.', spot: 'claims' }
  }
  if (
    claim?.critiques.some(
      (critique) =>
        critique.source === 'operator' &&
        critique.severity === 'major' &&
        !critique.ended &&
        !endsOnApproval(critique, claim.version),
    )
  ) {
    return {
      step,
      title: 'You asked for changes',
      text: 'A real agent would now revise its work, which a script cannot do. Your request blocks the claim until you end it.',
      todo: 'Click Vote verified on its card.',
      spot: 'claims',
    }
  }
}

function firstWork({ task, pane, claim }: Work, lint: TaskRow | undefined): Stop {
  const allow =
    pane?.state === 'blocked' && ({ todo: 'Click Allow, under Needs you.', spot: 'needs' } as const)
  const shown = { pane: task.pane ?? undefined }
  // A check is over too soon for words of its own to be read.
  if (!claim || (claim.version === 1 && claim.state === 'open')) {
    const woke = lint?.state !== 'pending'
    return {
      step: 2,
      title: woke ? 'Its output woke a waiting task' : 'A stand-in is at work',
      text: woke
        ? 'The activity raised the pressure of `lint` past the threshold, so it ran; no model decided that. And whenever an agent stops to ask, in any pane, its question comes to Needs you.'
        : 'It has a git worktree of its own. Watch Field: each burst of output raises the pressure of `lint`.',
      spot: 'field',
      ...shown,
      ...allow,
    }
  }
  if (claim.state === 'ready') {
    return {
      step: 4,
      title: 'The check passes, and the last word is yours',
      text: 'The card has the diff and the result of the check, for exactly these files. Review opens them in full. Nothing lands until you approve.',
      todo: 'Click Approve, under Commitments.',
      spot: 'claims',
    }
  }
  return {
    step: 3,
    title: 'It said “done”, but the check failed',
    text: '“Done” is only a claim, so Flock ran the project’s check on a clean copy. The card under Commitments shows why it failed. That output went back to the same pane by itself.',
    spot: 'claims',
    ...shown,
    ...allow,
  }
}

function secondWork({ task, claim, reviewer }: Work): Stop {
  if (claim?.state === 'frozen') {
    return {
      step: 5,
      title: 'The reviewer equivocated, so the claim is frozen',
      text: 'It signed “verified” to you and “refuted” to the author. Flock keeps both, revokes its votes, and lets nothing land until someone independent has looked.',
      todo: 'Click Vote verified on its card, and confirm.',
      spot: 'claims',
    }
  }
  if (claim?.state === 'ready') {
    return {
      step: 5,
      title: 'Your vote lifted the freeze',
      text: 'It also took the reviewer’s seat. The two signed votes stay in the journal.',
      todo: 'Click Approve.',
      spot: 'claims',
    }
  }
  return {
    step: 5,
    title: 'This task needs a review too',
    text: 'Once the check passes, Flock starts a reviewer on a copy of the claimed files. This one is scripted to misbehave.',
    pane: reviewer?.id ?? task.pane ?? undefined,
  }
}

/** What to say now. It follows from the state alone, so it stays true whatever is clicked, and in whatever order. */
export function tourStop({ run, lint, first, second, merged }: Situation): Stop {
  const stop = (): Stop => {
    if (!first) return WELCOME
    if (first.task.state !== 'accepted') {
      const scripted = firstWork(first, lint)
      return detour(first, scripted.step) ?? scripted
    }
    if (!second) {
      return {
        step: 4,
        title: 'It has landed',
        text: 'The work is on the run’s own branch, where later tasks build on it. The checkout is still untouched. Next: what if an agent cannot be trusted?',
        button: { label: 'Start a task with a reviewer', move: 'second' },
      }
    }
    if (second.task.state !== 'accepted') return detour(second, 5) ?? secondWork(second)
    if (merged) return END
    return {
      step: 6,
      title: 'Both have landed',
      text: 'Only a merge changes the checkout, and it shows you all that it would bring in first.',
      todo: 'Click Merge…, under Field, and then Merge.',
      spot: 'field',
    }
  }
  if (run?.state !== 'paused') return stop()
  return {
    step: stop().step,
    title: 'The run is paused',
    text: 'Its panes are held where they were, and nothing is lost.',
    button: { label: 'Resume', move: 'resume' },
  }
}
