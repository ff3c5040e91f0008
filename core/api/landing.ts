import { z } from 'zod'
import { Check } from './claims.ts'
import type { Methods } from './method.ts'
import { LineLocation } from './speech.ts'

/** A diff lists no more files than this, and says how many it has in all. */
export const MAX_DIFF_FILES = 5000
const MAX_MAPPED_LINES = 5000
/** The most of one file's patch that is sent. */
export const MAX_PATCH_BYTES = 2 * 1024 * 1024

const ObjectId = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/, 'That is not the id of a git object')
const CommitMessage = z
  .string()
  .trim()
  .min(1, 'A commit message cannot be empty')
  .max(65_536)
  .refine((text) => !text.includes('\0'), 'A commit message cannot hold a NUL')

export const ChangedFile = z.object({
  /** From the top of the repository. */
  path: z.string(),
  old_path: z.string().optional(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  added: z.number(),
  removed: z.number(),
  binary: z.boolean(),
  /** Set where the change could weaken the check: the file defines it, or is a test that existed before. */
  affects: z.enum(['check', 'tests']).optional(),
})
export type ChangedFile = z.infer<typeof ChangedFile>

/** `run`, `from` and `to` are what `diff.patch` takes. */
export const Diff = z.object({
  run: z.string(),
  from: ObjectId,
  to: ObjectId,
  files: z.array(ChangedFile),
  total: z.object({ files: z.number(), added: z.number(), removed: z.number() }),
  edits_check: z.boolean(),
  edits_tests: z.boolean(),
})
export type Diff = z.infer<typeof Diff>

/** The branch that a merge would move, as it was at one time. */
export const MergeTarget = z.strictObject({
  branch: z.string(),
  /** Null before its first commit. */
  commit: ObjectId.nullable(),
  /** The developer's checkout that is on it. */
  checkout: z.string().nullable(),
})
export type MergeTarget = z.infer<typeof MergeTarget>

/** The diff leads from the target to the merged tree or, with no target or with conflicts, shows the run's work. */
export const MergePreview = Diff.extend({
  tip: ObjectId,
  /** Null where none was named and the run's base is no local branch. */
  target: MergeTarget.nullable(),
  /** The branches that could be named. */
  branches: z.array(z.string()),
  conflicts: z.array(z.string()),
  /** The commands that the merged tree must pass. */
  checks: z.array(z.string()),
  /** Describes commits that the merge would bring back, and takes only with `include_dropped`. */
  dropped: z.string().optional(),
  /** What else the developer should know before they merge. */
  warnings: z.array(z.string()),
})
export type MergePreview = z.infer<typeof MergePreview>

/** A run's branch. Its id is the run's. */
export const Branch = z.object({
  id: z.string(),
  workspace: z.string(),
  branch: z.string(),
  base: z.string(),
  /** The last landing in the journal. */
  tip: ObjectId,
  /** Commits of the base that the run lacks, as of the last `branch.status`. */
  behind: z.number(),
  /** Ids of the landed claims, oldest first. */
  landed: z.array(z.string()),
  /** Whether its base, or the branch that it was merged into, has all that has landed, as of the last `branch.status`. */
  merged: z.boolean(),
  merging: z.boolean(),
  /** The conflict or failed check that stopped the last merge of this tip. `branch.update` from `into` sends it to an agent. */
  merge_failure: z
    .object({ tip: ObjectId, into: z.string(), reason: z.string(), check: z.string().optional() })
    .optional(),
  pull_request: z.string().optional(),
  /** Why nothing can land just now. */
  held: z.string().optional(),
  updating: z.boolean(),
  worktrees: z.array(
    z.object({
      task: z.string(),
      folder: z.string(),
      archived: z.boolean(),
      ignored_directory: z.string().optional(),
    }),
  ),
})
export type Branch = z.infer<typeof Branch>

/** How a claim's work is committed. Its id is the claim's. */
export const Landing = z.object({
  id: z.string(),
  /** The message under which its uncommitted work is committed. */
  message: z.string(),
  /** It has landed from a checkout of the developer's own, where its work is still uncommitted. */
  can_commit_here: z.boolean(),
})
export type Landing = z.infer<typeof Landing>

export const Updated = z.object({
  outcome: z.enum(['current', 'updated', 'sent_to_agent']),
  message: z.string(),
})
export type Updated = z.infer<typeof Updated>

export const Archived = z.object({
  ref: z.string(),
  /** Its directory was missing, so the ref has only its last claim or commit. */
  was_deleted: z.boolean(),
  /** Where the ignored files that its task made are kept. */
  ignored_directory: z.string().optional(),
})
export type Archived = z.infer<typeof Archived>

const MergeOptions = z.strictObject({
  /** The commands of checks, or the names of hook checks, to leave out. */
  dismiss: z.array(z.string()).default([]),
  /** For the merge commit. */
  message: CommitMessage.optional(),
})
export type MergeOptions = z.infer<typeof MergeOptions>

const run = z.string().min(1)
const claim = z.string().min(1)
/** `RUN/NAME` */
const task = z.string().min(1)
/** The caller's environment, for their credentials and their PATH. */
const env = z.record(z.string(), z.string()).optional()
const branchName = z.string().min(1)
const version = z.int().positive()

export const landingMethods = {
  'diff.claim': {
    summary:
      'Lists the files that a claim changes, or those that changed `since` one of its earlier versions.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ claim, version: version.optional(), since: version.optional() }),
    result: Diff,
  },
  'diff.map_lines': {
    summary:
      "Gives the location, in one version's diff, of lines from other versions of a claim. A line that changed or is gone gives null.",
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({
      claim,
      version,
      lines: z.array(LineLocation.extend({ version })).max(MAX_MAPPED_LINES),
    }),
    result: z.array(LineLocation.nullable()),
  },
  'diff.task': {
    summary: "Lists what a task's worktree holds now that has not landed.",
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ task }),
    result: Diff,
  },
  'diff.run': {
    summary: 'Lists what merging a run would change on its base, or on the branch `into`.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({
      run,
      into: branchName.optional(),
      /** The next merge that names no `target` is refused if this one has changed. */
      pin: z.boolean().optional(),
      env,
    }),
    result: MergePreview,
  },
  'diff.patch': {
    summary: 'Gives the unified patch of one file of a diff.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({
      run,
      from: ObjectId,
      to: ObjectId,
      path: z.string().min(1),
      old_path: z.string().min(1).optional(),
      context: z.int().min(0).max(1_000_000).default(3),
    }),
    result: z.object({ patch: z.string(), truncated: z.boolean() }),
  },
  'check.rerun': {
    summary: "Runs a claim's check again, and waits for it. The result replaces the earlier one.",
    access: 'operator',
    params: z.strictObject({ claim }),
    result: Check,
  },
  'check.on_base': {
    summary: "Runs a claim's check on the tree that it started from, and waits for it.",
    access: 'operator',
    params: z.strictObject({ claim }),
    result: Check,
  },
  'landing.set_message': {
    summary: "Sets the message under which a claim's uncommitted work will be committed.",
    access: 'operator',
    params: z.strictObject({ claim, message: CommitMessage }),
    result: z.void(),
  },
  'landing.check_commit_here': {
    summary: 'Refuses a claim that `landing.commit_here` would refuse now. Changes nothing.',
    access: 'operator',
    slow_read: true,
    params: z.strictObject({ claim }),
    result: z.void(),
  },
  'landing.commit_here': {
    summary: 'Commits a landed claim in the checkout that it came from. No file there changes.',
    access: 'operator',
    params: z.strictObject({ claim, message: CommitMessage.optional() }),
    result: z.object({ commit: ObjectId }),
  },
  'branch.status': {
    summary: "Describes a run's branch, and counts afresh how far it is behind its base.",
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ run }),
    result: Branch,
  },
  'branch.update': {
    summary:
      'Merges the base, or the branch `from`, into a run and checks the result. Conflicts go to an agent of the run.',
    access: 'operator',
    params: MergeOptions.extend({ run, from: branchName.optional(), env }),
    result: Updated,
  },
  'branch.adopt': {
    summary: "Accepts commits that were put on a run's branch by hand.",
    access: 'operator',
    params: MergeOptions.pick({ dismiss: true }).extend({ run }),
    result: Branch,
  },
  'branch.merge': {
    summary:
      "Checks a run's merge with its base, or with `into`, and then moves that branch. It refuses if `tip` or `target` is no longer as previewed.",
    access: 'operator',
    params: MergeOptions.extend({
      run,
      include_dropped: z.boolean().optional(),
      into: branchName.optional(),
      tip: ObjectId.optional(),
      target: MergeTarget.optional(),
      env,
    }),
    result: z.object({ commit: ObjectId, into: z.string(), already: z.boolean() }),
  },
  'branch.pull_request': {
    summary: "Pushes a run's last landing and opens a pull request with `gh`.",
    access: 'operator',
    params: z.strictObject({
      run,
      title: CommitMessage.optional(),
      remote: z.string().min(1).optional(),
      draft: z.boolean().default(false),
      include_dropped: z.boolean().optional(),
      env,
    }),
    result: z.object({ url: z.string(), warnings: z.array(z.string()).optional() }),
  },
  'repository.locate': {
    summary: 'Names a directory in which to look for the repository of any run that has lost its own.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ directory: z.string().min(1) }),
    result: z.void(),
  },
  'worktree.archive': {
    summary: "Closes a task's panes, saves its worktree to a ref and frees the folder.",
    access: 'operator',
    params: z.strictObject({ task }),
    result: Archived,
  },
  'worktree.restore': {
    summary: 'Brings an archived worktree back as it was.',
    access: 'operator',
    params: z.strictObject({ task }),
    result: z.object({ folder: z.string() }),
  },
  'worktree.open_in_editor': {
    summary: "Opens a task's worktree, or a file in it, in the developer's editor.",
    access: 'operator',
    params: z.strictObject({ task, path: z.string().min(1).optional() }),
    result: z.void(),
  },
} satisfies Methods
