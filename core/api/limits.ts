// The most that Flock takes in. docs/limits.md states each of these, and a test holds it to them.

const MiB = 1024 * 1024

/** The parameters of one call, as JSON. It has room for a full slot in any script. */
export const MAX_REQUEST_BYTES = 8 * MiB
/** Whatever reads a value goes down it by recursion. */
export const MAX_JSON_DEPTH = 100

/** One frame of a terminal's input. A window cuts a paste into smaller ones. */
export const MAX_TERMINAL_FRAME_BYTES = MiB
/** Events that wait in the host for a command which has stopped reading them. */
export const MAX_UNREAD_BYTES = 64 * MiB

/** The body of a message, as JSON. */
export const MAX_MESSAGE_CHARACTERS = 256 * 1024
/** One text in a message. */
export const MAX_TEXT = 20_000

export const MAX_SLOT_CHARACTERS = 1_000_000
export const MAX_SLOTS = 10_000
/** All the slots of one run, which the host and each window hold in memory. */
export const MAX_BLACKBOARD_CHARACTERS = 32_000_000

export const MAX_FLOCK_FILE_BYTES = 8 * MiB
/** A settings file, or an agent's manifest. */
export const MAX_CONFIG_BYTES = MiB
export const MAX_TASKS = 20_000
export const MAX_DELEGATION_DEPTH = 5

export const MAX_DEPOSITS_PER_OBSERVATION = 100
/** From one pane, whether it prints them or calls. */
export const MAX_DEPOSITS_PER_SECOND = 200
/** Pairs of a zone and a signal that have not faded, and so also the most zones. */
export const MAX_SIGNALS = 50_000

export const MAX_IMPORT_BYTES = 500 * MiB
export const MAX_CAST_LINE_BYTES = 8 * MiB
/** A cast of version 1 is one JSON document, which is parsed whole on the thread of the live panes. */
export const MAX_CAST_V1_BYTES = 32 * MiB
/** Each costs a keyframe, however few bytes it takes in the file. */
export const MAX_CAST_RESIZES = 10_000

/** A number as a refusal names it, such as "20,000". Not by `toLocaleString`, whose first call takes 10 ms of a start. */
export const counted = (limit: number) => String(limit).replace(/\B(?=(\d{3})+$)/g, ',')
export const inMiB = (bytes: number) => `${bytes / MiB} MiB`
