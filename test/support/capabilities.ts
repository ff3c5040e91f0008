// What a test may need of the system. Linux has all of it, so nothing is skipped there.
const LINUX = process.platform === 'linux'

/** The `setsid` program, and the rlimit mark by which Flock finds a process that has left its pane's session. */
export const HAS_PROCESS_MARK = LINUX
/** `/proc`, which lists another process's descriptors. */
export const HAS_PROCFS = LINUX
/** APFS refuses a file name that is not UTF-8. */
export const HAS_NON_UTF8_FILE_NAMES = LINUX
