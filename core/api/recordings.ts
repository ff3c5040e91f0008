import { z } from 'zod'
import type { Methods } from './method.ts'
import { Pane, PaneName, PaneState, Size } from './panes.ts'
import type { PastView } from './view.ts'

export const MAX_SEARCH_CHARS = 200
const MAX_HITS = 100_000
/** The window saves an export from memory. `flk recording export` streams, and has no limit. */
export const MAX_WINDOW_EXPORT_BYTES = 32 * 1024 * 1024

/** A stretch in which a pane ran and was not recorded. Times here are milliseconds since the epoch. */
export const Gap = z.object({
  started_at: z.number(),
  ended_at: z.number().nullable(),
  cause: z.enum(['disk', 'off', 'damage']),
})
export type Gap = z.infer<typeof Gap>

export const GAP_WORDS = {
  disk: 'Not recorded: the disk was full',
  off: 'Not recorded: recording was off',
  damage: 'Output before this was lost: recordings.db was damaged',
}

export const Recording = z.object({
  /** The pane's id. */
  id: z.string(),
  name: z.string(),
  run: z.string().nullable(),
  live: z.boolean(),
  recorded: z.boolean(),
  started_at: z.number(),
  ended_at: z.number(),
  output_bytes: z.number(),
  stored_bytes: z.number(),
  gaps: z.array(Gap),
})
export type Recording = z.infer<typeof Recording>

export const Pruned = z.object({
  dry_run: z.boolean(),
  recordings: z.array(z.object({ id: z.string(), name: z.string(), stored_bytes: z.number() })),
  stored_bytes: z.number(),
  /** Why deleted bytes are still in a file. The host erases them as soon as it can. */
  erasure_pending: z.string().nullable(),
})
export type Pruned = z.infer<typeof Pruned>

export const Repaired = z.object({
  /** The new path of a recordings.db that was damaged. */
  set_aside: z.string().nullable(),
  index_rebuilt: z.boolean(),
})
export type Repaired = z.infer<typeof Repaired>

export const ExportFormat = z.enum(['v3', 'v2', 'text', 'raw'])
export type ExportFormat = z.infer<typeof ExportFormat>

export const Hit = z.object({
  pane: z.string(),
  name: z.string(),
  /** Seconds into the pane's recording. */
  t: z.number(),
  at: z.number(),
  text: z.string(),
  /** Where in `text` the match starts and ends. */
  match: z.tuple([z.number(), z.number()]),
  /** Tells it from other output of the same millisecond, for `replay.hit`. */
  source: z.object({
    /** It is in the pane's first chunk with at least this id. */
    chunk: z.int().min(0),
    /** How many later hits in that chunk have the same time and text. */
    later_repeats: z.int().min(0),
  }),
})
export type Hit = z.infer<typeof Hit>

export const HitTarget = Hit.omit({ name: true, t: true })
export type HitTarget = z.infer<typeof HitTarget>

export const HitScreen = z.object({
  size: Size,
  /** Output that paints the screen and some scrollback. */
  paint: z.string(),
  /** Where the match starts. `row` counts from the top of the screen, so it is negative in the scrollback. */
  row: z.number(),
  column: z.number(),
  cell_count: z.number(),
})
export type HitScreen = z.infer<typeof HitScreen>

export const Span = z.object({ state: PaneState, from: z.number(), to: z.number() })
export type Span = z.infer<typeof Span>

export const Lane = z.object({
  pane: z.string(),
  name: z.string(),
  /** It ran a setup or a check. */
  chore: z.boolean(),
  /** Its last span is still growing. */
  live: z.boolean(),
  spans: z.array(Span),
  gaps: z.array(Gap),
  exit_code: z.number().nullable(),
})
export type Lane = z.infer<typeof Lane>

export const Mark = z.object({
  at: z.number(),
  kind: z.enum(['claim', 'vote', 'freeze', 'approval', 'rejection', 'landing']),
  tone: z.enum(['green', 'amber', 'red', 'accent']),
  claim: z.string(),
  /** Who spoke: a pane, or else the operator, the checker or the integrator. */
  pane: z.string(),
  text: z.string(),
})
export type Mark = z.infer<typeof Mark>

export const Timeline = z.object({ lanes: z.array(Lane), marks: z.array(Mark) })
export type Timeline = z.infer<typeof Timeline>

/** A pane's events from a keyframe on. Each takes the next `bytes` of `data`, which is base64. */
export const Reel = z.object({
  events: z.array(
    z.object({
      at: z.number(),
      type: z.enum(['output', 'resize', 'keyframe', 'reset']),
      bytes: z.number(),
      size: Size.optional(),
    }),
  ),
  data: z.string(),
  /** It tells the whole story up to, and not including, this moment. */
  until: z.number(),
})
export type Reel = z.infer<typeof Reel>

const Happening = z.object({
  at: z.number(),
  title: z.string(),
  detail: z.string(),
  pane: z.string().nullable(),
  claim: z.string().nullable(),
  /** Of what waits: the id of its item in Needs you. */
  need: z.string().optional(),
})
export type Happening = z.infer<typeof Happening>

export const Digest = z.object({
  since: z.number(),
  finished: z.array(Happening),
  failed: z.array(Happening),
  waiting: z.array(Happening),
  blocked: z.array(z.object({ pane: z.string(), name: z.string(), ms: z.number(), first_at: z.number() })),
})
export type Digest = z.infer<typeof Digest>

const pane = z.string()
const moment = z.number().min(0)

export const recordingMethods = {
  'recording.list': {
    summary: 'Lists the recordings with their sizes, and says if recording has paused.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({}),
    result: z.object({
      recordings: z.array(Recording),
      disk_bytes: z.number(),
      paused: z.string().nullable(),
    }),
  },
  'recording.flush': {
    summary: "Puts all of a pane's output so far on disk, and gives the pane.",
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({ pane }),
    result: Pane,
  },
  'recording.export': {
    summary: 'Gives a recording as an asciicast or as text, with credentials masked unless told otherwise.',
    access: 'operator',
    slow_read: true,
    params: z.strictObject({
      pane,
      format: ExportFormat.exclude(['raw']),
      redact: z.boolean().default(true),
    }),
    result: z.object({ text: z.string(), masked: z.number() }),
  },
  'recording.import': {
    summary: 'Reads an asciicast file of version 1, 2 or 3 in as a past pane.',
    access: 'operator',
    params: z.strictObject({ path: z.string().min(1), name: PaneName.optional() }),
    result: Pane,
  },
  'recording.upload': {
    summary:
      "Takes the next part of an asciicast from the window's machine, and imports it after the last part.",
    access: 'operator',
    params: z.strictObject({
      /** Chosen by the caller, and the same for all parts. */
      upload: z.uuid(),
      file_name: z.string().min(1).max(255),
      /** The size of the whole file. */
      bytes: z.int().min(0),
      offset: z.int().min(0),
      data: z.base64(),
    }),
    /** Null until the last part. */
    result: Pane.nullable(),
  },
  'recording.cancel_upload': {
    summary: 'Deletes the parts of an unfinished upload.',
    access: 'operator',
    params: z.strictObject({ upload: z.uuid() }),
    result: z.void(),
  },
  'recording.prune': {
    summary: 'Deletes the recorded output that matches every filter given, and returns its space.',
    access: 'operator',
    params: z.strictObject({
      older_than_ms: z.number().min(0).optional(),
      run: z.string().optional(),
      pane: pane.optional(),
      dry_run: z.boolean().default(false),
    }),
    result: Pruned,
  },
  'recording.repair': {
    summary: 'Checks recordings.db and search.db, and replaces one that is damaged.',
    access: 'operator',
    params: z.strictObject({}),
    result: Repaired,
  },
  'recording.switch': {
    summary: "Turns a pane's recording off or on.",
    access: 'operator',
    params: z.strictObject({ pane, recorded: z.boolean() }),
    result: Pane,
  },
  'recording.search': {
    summary: 'Finds plain text in what every pane has shown, latest first. Case and spacing do not matter.',
    access: 'anyone',
    slow_read: true,
    params: z.strictObject({
      text: z
        .string()
        .trim()
        .min(1, 'give some text to search for')
        .max(MAX_SEARCH_CHARS, `a search has at most ${MAX_SEARCH_CHARS} characters`),
      pane: pane.optional(),
      limit: z.int().min(1).max(MAX_HITS).default(50),
      /** False answers soon, and says so, if the index is still far behind. */
      wait: z.boolean().default(true),
    }),
    result: z.object({ hits: z.array(Hit), more: z.boolean(), indexing: z.boolean() }),
  },
  'replay.timeline': {
    summary: 'Gives the lanes and marks of a run, or of a stretch of time.',
    access: 'operator',
    slow_read: true,
    params: z.union([z.strictObject({ run: z.string() }), z.strictObject({ from: moment, to: moment })]),
    result: Timeline,
  },
  'replay.reel': {
    summary: "Gives the part of a pane's recording that holds a moment.",
    access: 'operator',
    slow_read: true,
    params: z.strictObject({ pane, at: moment }),
    result: Reel,
  },
  'replay.hit': {
    summary: 'Gives the screen on which a search hit was last to be seen at its moment, if there is one.',
    access: 'operator',
    slow_read: true,
    params: HitTarget,
    result: HitScreen.nullable(),
  },
  'replay.view': {
    summary: 'Gives the field, the tasks, the claims and the commitments as they were at a moment.',
    access: 'operator',
    params: z.strictObject({ at: moment }),
    result: z.custom<PastView>(),
  },
  'replay.digest': {
    summary: 'Says what has finished and failed since a moment, what waits, and how long agents sat blocked.',
    access: 'operator',
    slow_read: true,
    params: z.strictObject({ since: moment }),
    result: Digest,
  },
} satisfies Methods
