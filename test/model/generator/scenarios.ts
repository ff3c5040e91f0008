// Uniformly random steps seldom reach a deep state, such as a second conflicting Update. Each scenario leads to one,
// with random parameters. None says what to expect: other steps come between its own, and only the oracle judges.
import type { Step, TaskAction, TaskKind } from '../steps.ts'
import { INTERRUPTIONS, type Choices } from './choices.ts'

/** An array holds steps that no other may come between. */
export type Script<Result = void> = Generator<Step | Step[], Result>

function* startRun(choices: Choices, kinds: TaskKind[] = [choices.pickKind()], base?: string) {
  const step = choices.createStartStep(kinds, base)
  yield step
  return { run: step.run, base: step.base, task: `${step.run}-1`, secondTask: `${step.run}-2` }
}

function* landWork(task: string, ...actions: TaskAction[]): Script {
  yield { type: 'work', task, actions }
  yield { type: 'approve', task }
}

function* updateOnDeveloperBranch(choices: Choices): Script {
  const { run, base, task } = yield* startRun(choices)
  yield { type: 'work', task, actions: [choices.pickSwitch(base), choices.pickSafeEdit()] }
  yield { type: 'commit', branch: base, edit: 'addNote' }
  yield { type: 'update', run }
  yield { type: choices.random.pick(['reject', 'approve']), task }
}

function* updateInMidOperation(choices: Choices): Script {
  const { run, base, task } = yield* startRun(choices)
  yield { type: 'work', task, actions: [choices.random.pick(INTERRUPTIONS), 'repair'] }
  yield { type: 'commit', branch: base, edit: choices.pickSafeEdit() }
  yield { type: 'update', run }
  yield { type: choices.random.pick(['archive', 'approve']), task }
  yield { type: 'undoArchive', task }
}

function* mergeRunsThatFailTogether(choices: Choices): Script {
  const first = yield* startRun(choices)
  const second = yield* startRun(choices, ['agent'], first.base)
  yield* landWork(first.task, 'addMigration')
  yield* landWork(second.task, 'addMigration')
  yield { type: 'merge', run: first.run }
  yield { type: 'merge', run: second.run }
  if (choices.random.drawBoolean()) return
  yield { type: 'update', run: second.run }
  yield* landWork(second.task, 'repair')
  yield { type: 'merge', run: second.run }
}

function* mergeAfterPreview(choices: Choices): Script {
  const { random } = choices
  const { run, base, task } = yield* startRun(choices)
  yield* landWork(task, random.pick(['commit', 'detach', 'addIgnored']))
  const into = random.drawBoolean(0.3) ? choices.pickBranch(base) : undefined
  yield { type: 'preview', run, into }
  yield { type: random.pick(['commit', 'commit', 'amend']), branch: into ?? base, edit: 'addNote' }
  yield { type: 'merge', run, isPreviewed: true }
  yield { type: 'preview', run, into: choices.pickBranch(base) }
  yield { type: 'merge', run, isPreviewed: true }
}

function* mergeWithStaleLock(choices: Choices): Script {
  const { run, base, task } = yield* startRun(choices)
  yield* landWork(task)
  yield { type: 'leaveDirty', edit: choices.pickSafeEdit(), isStaged: choices.random.drawBoolean() }
  yield [
    { type: 'switch', branch: base },
    { type: 'merge', run, into: base, isLocked: true },
  ]
  yield [
    { type: 'switch', branch: choices.pickBranch(base) },
    { type: 'merge', run },
  ]
}

function* mergeOverDirtyFiles(choices: Choices): Script {
  const { run, base, task } = yield* startRun(choices)
  const edit = choices.random.pick(['writeShared', 'writeDraft', 'writeSettings'])
  yield* landWork(task, edit === 'writeSettings' ? 'trackSettings' : edit)
  yield { type: 'switch', branch: base }
  yield { type: 'leaveDirty', edit, isStaged: choices.random.drawBoolean() }
  yield { type: 'merge', run }
}

function* mergeIntoRewrittenBase(choices: Choices): Script {
  const base = choices.pickBase()
  yield { type: 'commit', branch: base, edit: 'addNote' }
  const { run, task } = yield* startRun(choices, undefined, base)
  yield { type: 'amend', branch: base, edit: 'addNote' }
  yield* landWork(task)
  yield { type: 'merge', run }
  yield { type: 'merge', run, into: base }
}

function* decideAfterHandEdit(choices: Choices): Script {
  const { run, task } = yield* startRun(choices)
  yield { type: 'work', task, actions: ['addIgnored'] }
  yield choices.createHandEditSteps(task, choices.random.pick(['addNote', 'writeShared']), 'approve')
  yield choices.createHandEditSteps(task, choices.pickSafeEdit(), 'archive')
  yield { type: 'undoArchive', task }
  yield { type: 'freeze', task }
  yield { type: 'approve', task }
  yield { type: 'unfreeze', task }
  yield { type: 'approve', task }
  yield { type: 'merge', run }
}

function* landConflictingTasks(choices: Choices): Script {
  const { run, task, secondTask } = yield* startRun(choices, ['command', choices.pickKind()])
  const edit = choices.random.pick(['writeShared', 'writeDraft', 'addMigration'])
  yield* landWork(task, edit, 'addIgnored')
  yield* landWork(secondTask, ...(choices.random.drawBoolean() ? [choices.pickSwitch()] : []), edit)
  yield* landWork(secondTask, 'repair', 'deleteLibrary')
  yield { type: 'work', task: secondTask, actions: ['repair'] }
  yield { type: choices.random.pick(['reject', 'freeze', 'approve']), task: secondTask }
  yield { type: 'merge', run }
}

function* updateTwice(choices: Choices): Script {
  const { run, base, task } = yield* startRun(choices, ['agent'])
  yield* landWork(task, 'writeShared')
  for (const isFirst of [true, false]) {
    yield { type: 'commit', branch: base, edit: 'writeShared' }
    yield { type: 'update', run }
    // A claim that still has the conflict markers.
    if (isFirst) yield* landWork(task)
    yield* landWork(task, 'repair')
  }
  yield { type: 'merge', run }
}

export const SCENARIOS = [
  updateOnDeveloperBranch,
  updateInMidOperation,
  mergeRunsThatFailTogether,
  mergeAfterPreview,
  mergeWithStaleLock,
  mergeOverDirtyFiles,
  mergeIntoRewrittenBase,
  decideAfterHandEdit,
  landConflictingTasks,
  updateTwice,
]
