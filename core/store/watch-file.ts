import { lstatSync, writeFileSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { watchPath, type PathWatcher } from './watch-path.ts'

/**
 * Hears each save of a file, and gives the function that ends it. A watch on its folder wakes for every write
 * to the databases there, so that is only for a link or a missing file, and the file begins as `blank`.
 */
export function watchFile(file: string, blank: string, changed: () => void): () => void {
  let watchers: (PathWatcher | undefined)[] = []
  const end = () => watchers.forEach((watcher) => watcher?.close())
  const begin = () => {
    const onFolder = watchPath(dirname(file), (name = basename(file)) => name === basename(file) && again())
    const onFile = watchPath(file, again)
    if (onFile && lstatSync(file, { throwIfNoEntry: false })?.isFile()) onFolder?.close()
    watchers = [onFolder, onFile]
  }
  // Editors save by renaming, which leaves a watch on the old file.
  const again = () => {
    end()
    begin()
    changed()
  }
  try {
    writeFileSync(file, blank, { flag: 'wx', mode: 0o600 })
  } catch {
    // It is there already, or the disk is full.
  }
  begin()
  return end
}
