import { z } from 'zod'
import { Explanation, Submission, TurnHint } from '../api/agent-status.ts'
import type { Methods } from '../api/method.ts'
import { Pane, Size, TerminalTheme } from '../api/panes.ts'
import { messageOf } from '../api/refusal.ts'
import type { Pause, SavedPane } from '../recording/writer.ts'

/**
 * A host adopts a running pane host of any build that has its number. Raise it when a method, a notification
 * or the terminal stream changes in a way that the other side could not follow. `hello` never changes.
 */
export const PANE_HOST_PROTOCOL = 1

/** How the refusal begins while a pane's row could not be stored. */
export const NO_PANE_STARTS = 'No pane can start'

/** How the refusal begins of a method that was added after the running pane host was built. */
export const UNKNOWN_METHOD = 'The running pane host is too old'
export const isUnknownMethod = (error: unknown) => messageOf(error).startsWith(UNKNOWN_METHOD)

const method = <Params extends z.ZodType, Result extends z.ZodType>(
  summary: string,
  params: Params,
  result: Result,
) => ({ summary, access: 'operator' as const, params, result })

const none = z.object({})
const one = z.object({ id: z.string() })
const Environment = z.record(z.string(), z.string())

export const PaneSpec = Pane.pick({
  name: true,
  key: true,
  purpose: true,
  command: true,
  cwd: true,
  workspace: true,
  agent: true,
  roles: true,
  task: true,
  run: true,
  started_by: true,
  unrecorded: true,
}).extend({
  size: Size,
  env: Environment,
  /** Whether a name that is in use is refused, or given a number. */
  exact_name: z.boolean(),
})
export type PaneSpec = z.infer<typeof PaneSpec>

/** Replaces the command of one run of a pane or, with no `command`, removes the output in its status. */
export const PaneScrub = one.extend({ started_at: z.number(), command: z.array(z.string()).optional() })
export type PaneScrub = z.infer<typeof PaneScrub>

/** What the host asks of the pane host, over the WebSocket `/control` on the pane host's socket. */
export const paneHostMethods = {
  hello: method(
    'Says what this pane host is.',
    none,
    z.object({ protocol: z.number(), pid: z.number(), live: z.number() }),
  ),
  watch: method(
    'Sends each pane that changed after a cursor, then every change.',
    z.object({ after: z.number() }),
    z.void(),
  ),
  start: method('Starts a pane, unless its key has been used.', PaneSpec, one),
  restart: method(
    'Starts an exited pane again.',
    // A pane host of Flock 0.1.0 ignores `cwd`.
    one.extend({ command: z.array(z.string()), cwd: z.string().optional(), env: Environment }),
    z.void(),
  ),
  write: method('Types into a pane.', one.extend({ text: z.string() }), z.void()),
  screen: method("Gives a pane's screen as text.", one, z.string()),
  flush: method('Puts all output so far into the recording.', one.partial(), z.void()),
  save: method('Puts every change of state so far on disk.', none, z.void()),
  record: method("Turns a pane's recording off or on.", one.extend({ recorded: z.boolean() }), z.void()),
  import: method(
    'Stores an asciicast as a past pane.',
    z.object({ path: z.string(), name: z.string().optional() }),
    one,
  ),
  prune: method(
    'Deletes recorded output.',
    z.object({ before: z.number(), panes: z.array(z.string()).optional() }),
    z.void(),
  ),
  // The pane host of version 0.1.0 has the same protocol number, and refuses these three as unknown.
  erase: method(
    'Scrubs rows, and erases all that was deleted from the file.',
    z.object({ scrubs: z.array(PaneScrub) }),
    z.void(),
  ),
  repair: method('Replaces recordings.db if it is damaged, and says whether it was.', none, z.boolean()),
  restore: method(
    'Saves as interrupted each of these panes that has no row.',
    z.object({ panes: z.array(Pane) }),
    z.void(),
  ),
  pause: method('Stops every process of some panes.', z.object({ ids: z.array(z.string()) }), z.void()),
  resume: method('Lets paused panes go on.', z.object({ ids: z.array(z.string()) }), z.void()),
  close: method('Ends every process of a pane.', one, z.void()),
  rename: method('Renames a pane.', one.extend({ name: z.string() }), z.void()),
  ticket: method("Admits one process other than the host to a pane's terminal stream.", one, z.string()),
  theme: method('Sets the colours that programs are told of.', TerminalTheme, z.void()),
  explain: method("Names the evidence for a pane's state.", one, Explanation),
  hint: method("Passes on what an agent's hook says of a turn.", one.extend({ hint: TurnHint }), z.void()),
  submit: method(
    'Submits a prompt if the agent takes it now, once for each key.',
    one.extend({ key: z.string(), text: z.string() }),
    Submission,
  ),
  // A pane host of Flock 0.1.0 refuses this one, and the prompt then stays listed as failed.
  was_submitted: method(
    'Says whether the developer has submitted a prompt that was left in the input box.',
    one.extend({ key: z.string() }),
    z.boolean(),
  ),
  answer: method(
    'Picks an option of a dialog.',
    one.extend({ dialog: z.string(), option: z.number() }),
    z.void(),
  ),
  // A pane host of Flock 0.1.0 refuses these three, and the host does without them.
  keep_environment: method(
    'Keeps an environment in memory, for a later host.',
    z.object({ key: z.string(), env: Environment }),
    z.void(),
  ),
  find_environment: method(
    'Gives a kept environment.',
    z.object({ key: z.string() }),
    Environment.nullable(),
  ),
  pin_environments: method(
    'Names the environments for which the pane host stays when it has neither a pane nor a host.',
    z.object({ keys: z.array(z.string()) }),
    z.void(),
  ),
  stop: method('Ends every pane, and then the pane host.', none, z.void()),
} satisfies Methods
export type PaneHostMethods = typeof paneHostMethods

export interface Activity {
  pane: string
  /** Lines of new content. */
  amount: number
}

export interface Observed {
  pane: string
  observation: unknown
}

export interface PaneHostNotifications {
  changed: SavedPane[]
  activity: Activity[]
  observed: Observed
  recording: { paused: Pause | null }
  /** recordings.db is another file now. */
  replaced: object
}
