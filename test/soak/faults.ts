import { appendFileSync, existsSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Dice } from './dice.ts'
import type { Site } from './site.ts'

/** Says whether it found something to strike. */
export type Fault = (dice: Dice) => Promise<boolean> | boolean

/** Keeps a disk full until the function that it gives is called. */
export function fill(disk: string): () => void {
  const filler = join(disk, 'filler')
  const topUp = () => {
    try {
      for (const block = Buffer.alloc(1024 * 1024); ;) appendFileSync(filler, block)
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error
    }
  }
  topUp()
  const timer = setInterval(topUp, 50)
  return () => {
    clearInterval(timer)
    rmSync(filler)
  }
}

/** Lets a trouble last a while, which at the longest is more than the host waits before it refuses. */
export async function spell(begin: () => () => void, dice: Dice): Promise<boolean> {
  try {
    const end = begin()
    await dice.pause(1000, 8000)
    end()
    return true
  } catch (error) {
    // The database was being recovered after a kill.
    if (!error.code?.startsWith('SQLITE_BUSY')) throw error
    return false
  }
}

/** Takes one from the latest runs, since no one would miss an older one. */
export function deleteWorktree({ box }: Site, runs: string[], dice: Dice): boolean {
  const folders = runs.slice(-2).map((run) => join(box.home, 'worktrees', run))
  const all = folders.filter(existsSync).flatMap((run) => readdirSync(run).map((task) => join(run, task)))
  const [worktree] = dice.shuffled(all)
  const bin = join(box.root, 'deleted')
  try {
    if (worktree) renameSync(worktree, bin)
  } catch (error) {
    // Flock has just freed it.
    if (error.code === 'ENOENT') return false
    throw error
  }
  rmSync(bin, { recursive: true, force: true, maxRetries: 10 })
  return worktree !== undefined
}
