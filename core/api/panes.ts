import { z } from 'zod'
import { AgentState, AgentStatus } from './agent-status.ts'
import type { Methods } from './method.ts'
import { MAX_COLS, MAX_ROWS } from './terminal-stream.ts'

/** The most input that may wait for a program to read it. */
export const MAX_INPUT_BYTES = 16 * 1024 * 1024

export const PaneState = z.enum([...AgentState.options, 'paused', 'exited'])
export type PaneState = z.infer<typeof PaneState>

export const Purpose = z.enum(['shell', 'agent', 'command', 'task', 'setup', 'check', 'review'])
export type Purpose = z.infer<typeof Purpose>

export const PaneRole = z.enum(['drafter', 'reviewer', 'integrator'], {
  error: 'A pane can be a drafter, a reviewer or an integrator. Only the developer is the operator.',
})
export type PaneRole = z.infer<typeof PaneRole>

export const Size = z.object({ cols: z.int().min(2).max(MAX_COLS), rows: z.int().min(1).max(MAX_ROWS) })
export type Size = z.infer<typeof Size>

export const PaneName = z
  .string()
  .regex(/^[^\p{Cc}]{1,100}$/u, 'A name has 1 to 100 characters, and no control characters.')

/** The system ends a string at NUL, so the program would get something else than was asked for. */
const Argument = z.string().regex(/^[^\0]*$/, 'It holds a NUL character.')

export const Pane = z.object({
  id: z.string(),
  name: z.string(),
  /** Given by whoever must start it only once. */
  key: z.string().optional(),
  purpose: Purpose,
  command: z.array(z.string()),
  cwd: z.string(),
  /** The last known working directory of a shell, once it has left `cwd`. */
  shell_cwd: z.string().optional(),
  workspace: z.string().optional(),
  /** The agent that it was started as. `status.agent` is the one that runs in it now. */
  agent: z.string().optional(),
  roles: z.array(PaneRole),
  task: z.string().optional(),
  /** The run of a setup or a check, which does not act for any task. */
  run: z.string().optional(),
  /** The pane whose process started this one. */
  started_by: z.string().optional(),
  pid: z.number(),
  /** A number that all its processes inherit, and by which they are found. */
  mark: z.number(),
  size: Size,
  state: PaneState,
  state_since: z.number(),
  status: AgentStatus.optional(),
  started_at: z.number(),
  exited_at: z.number().nullable(),
  /** 128 plus the signal, if one ended it. Null while it runs, and if it was interrupted. */
  exit_code: z.number().nullable(),
  /** A reboot, a crash of the pane host or `flk stop` ended it. `pane.restart` brings it back. */
  interrupted: z.boolean(),
  /** The time in its recording of an interrupted agent's last screen. Later output is its exit message. */
  last_screen_at: z.number().optional(),
  /** Closed on purpose, so it has left the window. Its recording stays. */
  closed: z.boolean(),
  /** Its output is not being recorded. */
  unrecorded: z.boolean().optional(),
  /** It never ran here, but was read from an asciicast. */
  imported: z.boolean().optional(),
})
export type Pane = z.infer<typeof Pane>

/** Setup and check panes are Flock's own chores: they make no activity, and lists leave them out. */
export function isChore({ purpose }: Pick<Pane, 'purpose'>): boolean {
  return purpose === 'setup' || purpose === 'check'
}

export const byStart = (a: Pane, b: Pane) => a.started_at - b.started_at

export function runOf({ run, task }: Pane): string | null {
  return run ?? task?.split('/')[0] ?? null
}

/** What the window's rows show of a live pane, under the pane's id. */
export interface PaneUsage {
  id: string
  /** Percent of one core, for its whole process tree. */
  cpu: number
  memory_bytes: number
  /** The current folder of its foreground process. */
  folder: string
  /** Lines that differ from HEAD. On a detached HEAD, `branch` is the short commit. */
  git?: { branch: string; added: number; removed: number }
}

const Colour = z.string().regex(/^#[0-9a-f]{6}$/i, 'Give a colour as #rrggbb.')

/** The window's terminal colours, which programs ask for. */
export const TerminalTheme = z.strictObject({
  foreground: Colour,
  background: Colour,
  cursor: Colour,
  ansi: z.array(Colour).length(16),
})
export type TerminalTheme = z.infer<typeof TerminalTheme>

/** An id or a name. */
const pane = z.string()
const one = z.strictObject({ pane })
const oneOrAll = z.union([one, z.strictObject({ all: z.literal(true) })])

// Those that act on a pane are open to anyone because a pane may act on itself and on those it started.
export const paneMethods = {
  'pane.start': {
    summary: 'Starts a command in a new pane. With no command, it starts the shell.',
    access: 'anyone',
    params: z.strictObject({
      command: z.array(Argument).default([]),
      cwd: Argument,
      name: PaneName.optional(),
      size: Size.optional(),
      agent: z.string().optional(),
      roles: z.array(PaneRole).optional(),
      workspace: z.string().optional(),
      unrecorded: z.boolean().optional(),
      /** The caller's whole environment, used in place of the host's. */
      environment: z.record(Argument, Argument).optional(),
    }),
    result: Pane,
  },
  'pane.list': {
    summary: 'Lists the open panes. With `all`, also closed ones and those that ran a setup or a check.',
    access: 'anyone',
    params: z.strictObject({ all: z.boolean().default(false) }),
    result: z.array(Pane),
  },
  'pane.read': {
    summary: 'Gives the screen of a live or past pane as text or, with `all`, its whole history.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ pane, all: z.boolean().default(false) }),
    result: z.object({ text: z.string() }),
  },
  'pane.send': {
    summary: 'Types text into a pane, as it is.',
    access: 'anyone',
    params: z.strictObject({ pane, text: z.string() }),
    result: z.void(),
  },
  'pane.wait': {
    summary: 'Waits until a pane is in one of some states. Refuses if it exits instead.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ pane, until: z.array(PaneState).min(1) }),
    result: Pane,
  },
  'pane.pause': {
    summary: 'Stops every process of one pane or of all, and confirms it.',
    access: 'anyone',
    params: oneOrAll,
    result: z.array(Pane),
  },
  'pane.resume': {
    summary: 'Lets one paused pane, or all of them, go on.',
    access: 'anyone',
    params: oneOrAll,
    result: z.array(Pane),
  },
  'pane.close': {
    summary: 'Ends every process of a pane, gently and then by force, and takes it out of the window.',
    access: 'anyone',
    params: one,
    result: Pane,
  },
  'pane.rename': {
    summary: 'Gives a pane another name.',
    access: 'operator',
    params: z.strictObject({ pane, name: PaneName }),
    result: Pane,
  },
  'pane.restart': {
    summary: 'Runs the command of an exited pane again, under the same id.',
    access: 'operator',
    params: one,
    result: Pane,
  },
  'pane.check_restart': {
    summary: 'Refuses a pane whose directory `pane.restart` would refuse now. Changes nothing.',
    access: 'operator',
    slow_read: true,
    params: one,
    result: z.void(),
  },
  'pane.attach': {
    summary: "Gives a ticket that opens a pane's terminal stream on the pane host's socket, once.",
    access: 'anyone',
    params: one,
    result: z.object({ id: z.string(), ticket: z.string() }),
  },
  'pane.theme': {
    summary: 'Sets the colours that programs in panes are told of.',
    access: 'operator',
    params: TerminalTheme,
    result: z.void(),
  },
} satisfies Methods
