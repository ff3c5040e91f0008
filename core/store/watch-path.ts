import { watch, type FSWatcher } from 'node:fs'

const POLL_INTERVAL_MS = 500

export interface PathWatcher {
  close(): void
}

/**
 * Calls `onChange` when a file, or the entry `name` of a directory, may have changed. Where the system has no watch
 * left, as after ENOSPC or EMFILE from inotify, it is called at an interval with no `name`. Undefined means that `path`
 * does not exist.
 */
export function watchPath(path: string, onChange: (name?: string) => void): PathWatcher | undefined {
  let watcher: FSWatcher | undefined
  let timer: NodeJS.Timeout | undefined
  const startPolling = () => (timer ??= setInterval(onChange, POLL_INTERVAL_MS))
  try {
    watcher = watch(path, (_, name) => onChange(name ?? undefined)).on('error', startPolling)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    startPolling()
  }
  return {
    close() {
      watcher?.close()
      clearInterval(timer)
    },
  }
}
