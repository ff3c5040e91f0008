import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { listDirectory, movePath, removePath } from '../../git/file-system.ts'
import { listCheckoutDirectories } from '../../store/checkout-directories.ts'
import { isWithin } from '../../store/folders.ts'
import type { Home } from '../../store/home.ts'

// Beside the worktrees, so that a move is a rename. No run's id starts with a dot.
const IGNORED_DIRECTORY = '.ignored'
const TRASH_DIRECTORY = '.trash'

/** Where the ignored files of the worktree at `root` are kept while it is archived. `id` is RUN/NAME. */
export function getIgnoredDirectory(root: string, id: string): string {
  return join(root, '..', '..', IGNORED_DIRECTORY, id)
}

/** The directories of worktrees, and what remains of each after its removal. */
export class WorktreeStorage {
  readonly #home: Home
  readonly #getRecordedRoot: (id: string) => string | undefined
  readonly #serialize = pLimit(1)

  constructor(home: Home, getRecordedRoot: (id: string) => string | undefined) {
    this.#home = home
    this.#getRecordedRoot = getRecordedRoot
  }

  getRoot(id: string): string {
    return join(this.#getParentDirectory(id), id)
  }

  /** A worktree keeps its path, also through an archive: its files and its agent's transcript refer to it. */
  #getParentDirectory(id: string): string {
    const directories = listCheckoutDirectories(this.#home, 'worktrees')
    const recordedRoot = this.#getRecordedRoot(id)
    return (
      directories.find((directory) => recordedRoot && isWithin(directory, recordedRoot)) ?? directories[0]
    )
  }

  hasIgnored(id: string): boolean {
    return existsSync(getIgnoredDirectory(this.getRoot(id), id))
  }

  async storeIgnored(id: string, paths: string[]): Promise<void> {
    const root = this.getRoot(id)
    for (const path of paths) await movePath(join(root, path), join(getIgnoredDirectory(root, id), path))
  }

  async restoreIgnored(id: string): Promise<void> {
    const root = this.getRoot(id)
    if (this.hasIgnored(id)) await movePath(getIgnoredDirectory(root, id), root)
  }

  /** One rename, so that a crash leaves a worktree either whole or gone. */
  moveToTrash(id: string): Promise<void> {
    return movePath(this.getRoot(id), join(this.#getParentDirectory(id), TRASH_DIRECTORY, randomUUID()))
  }

  emptyTrash(): Promise<void> {
    return this.#serialize(async () => {
      for (const directory of listCheckoutDirectories(this.#home, 'worktrees')) {
        const trash = join(directory, TRASH_DIRECTORY)
        if (!existsSync(trash)) continue
        for (const name of await listDirectory(trash)) await removePath(join(trash, name))
      }
    })
  }
}
