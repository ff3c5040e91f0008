import { DEVELOPER_BRANCHES } from '../project.ts'
import type { Edit, Step, TaskAction, TaskKind } from '../steps.ts'
import type { World } from '../world.ts'
import type { Random } from './random.ts'

const SAFE_EDITS: Edit[] = ['addNote', 'writeShared', 'writeDraft', 'addMigration', 'addIgnored']
const GIT_ACTIONS: TaskAction[] = ['commit', 'detach', 'trackSettings', 'abort']
export const INTERRUPTIONS: TaskAction[] = ['stopInMerge', 'stopInRebase', 'stopInPick']
/** Single steps go to the latest tasks, which the scenarios in progress are using. */
const RECENT_TASK_COUNT = 5

/** Draws the parameters of steps, and single steps, for the current state. */
export class Choices {
  readonly random: Random
  readonly #world: World

  constructor(random: Random, world: World) {
    this.random = random
    this.#world = world
  }

  /** A branch that no task has checked out, and that is not among `excluded` unless there is no other. */
  pickBranch(...excluded: string[]): string {
    const { project } = this.#world
    const lines = project.runGit([
      'for-each-ref',
      '--format=%(refname:lstrip=2):%(worktreepath)',
      'refs/heads',
    ])
    const available = DEVELOPER_BRANCHES.filter((branch) =>
      lines.split('\n').some((line) => [`${branch}:`, `${branch}:${project.directory}`].includes(line)),
    )
    const preferred = available.filter((branch) => !excluded.includes(branch))
    return this.random.pick(preferred.length > 0 ? preferred : available)
  }

  pickSwitch(...excluded: string[]): TaskAction {
    return `switch ${this.pickBranch(this.#world.project.getBranch(), ...excluded)}`
  }

  /** An edit that passes the check where it is made. */
  pickSafeEdit(): Edit {
    return this.random.pick(SAFE_EDITS)
  }

  pickKind(): TaskKind {
    return this.random.pick(['agent', 'command'])
  }

  /** Mostly `main`, so that runs meet there. */
  pickBase(): string {
    return this.random.drawBoolean(0.7) ? this.pickBranch(...DEVELOPER_BRANCHES.slice(1)) : this.pickBranch()
  }

  createStartStep(kinds: TaskKind[], base = this.pickBase()): Step & { type: 'startRun' } {
    const run = `r${this.#world.runs.size + 1}`
    const tasks = Object.fromEntries(kinds.map((kind, index) => [`${run}-${index + 1}`, kind]))
    return { type: 'startRun', run, base, tasks }
  }

  /** Steps that no other may come between. One that follows a hand edit races with Flock's debounce. */
  createHandEditSteps(task: string, edit: Edit, next?: 'approve' | 'archive'): Step[] {
    return [
      { type: 'handEdit', task, edit },
      ...(next ? [{ type: next, task }] : []),
      { type: 'waitForVersion', task },
    ]
  }

  /** Any step, whether or not it makes sense in this state. */
  drawSteps(): Step | Step[] {
    const { random } = this
    const {
      name: task,
      run: { name: run },
    } = random.pick([...this.#world.tasks.values()].slice(-RECENT_TASK_COUNT))
    const pickOptionalBranch = () => (random.drawBoolean(0.3) ? random.pick(DEVELOPER_BRANCHES) : undefined)
    const pickDirtyEdit = () => random.pick([...SAFE_EDITS, 'writeSettings'])
    return random.pick<() => Step | Step[]>([
      () => ({ type: 'switch', branch: this.pickBranch() }),
      () => ({
        type: random.pick(['commit', 'commit', 'amend']),
        branch: this.pickBase(),
        edit: this.pickSafeEdit(),
      }),
      () => ({ type: 'leaveDirty', edit: pickDirtyEdit(), isStaged: random.drawBoolean() }),
      () => ({ type: 'work', task, actions: this.#drawActions() }),
      () => ({ type: 'work', task, actions: this.#drawActions() }),
      () =>
        this.createHandEditSteps(
          task,
          random.pick([...SAFE_EDITS, 'deleteLibrary', 'repair']),
          random.pick(['approve', 'archive', undefined]),
        ),
      () => ({ type: 'approve', task }),
      () => ({ type: random.pick(['freeze', 'unfreeze', 'reject']), task }),
      () => ({ type: random.pick(['archive', 'undoArchive']), task }),
      () => ({ type: 'update', run, from: pickOptionalBranch() }),
      () => ({ type: 'preview', run, into: pickOptionalBranch() }),
      () => ({ type: 'merge', run, into: pickOptionalBranch(), isLocked: random.drawBoolean(0.2) }),
      () => ({ type: 'merge', run, isPreviewed: this.#world.runs.get(run)?.preview !== undefined }),
    ])()
  }

  #drawActions(): TaskAction[] {
    const edits: Edit[] = [...SAFE_EDITS, 'deleteLibrary', 'writeSettings', 'repair', 'repair']
    const actions = [...edits, ...GIT_ACTIONS, ...INTERRUPTIONS, this.pickSwitch(), this.pickSwitch()]
    return Array.from({ length: this.random.drawInteger(1, 3) }, () => this.random.pick(actions))
  }
}
