/**
 * Electron's `fs` presents every `.asar` file as a read-only directory, also when it runs as Node, so a checkout that
 * holds one could not be copied or removed. Flock itself is in no archive. Each entry point calls this first.
 */
export function disableAsarSupport(): void {
  Object.assign(process, { noAsar: true })
}
