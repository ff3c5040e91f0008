import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { isWithin } from '../store/folders.ts'
import { allProcesses, programFile } from './system.ts'

/**
 * Removes each copy of a program in `directory`, a real path, unless a process runs from it or its name starts with
 * one of `keptPrefixes`. A pane host outlives an upgrade, and needs the files that it was started from.
 */
export function removeUnusedCopies(directory: string, keptPrefixes: string[]): void {
  const executables = allProcesses().flatMap(({ pid }) => programFile(pid) ?? [])
  for (const name of readdirSync(directory)) {
    const copy = join(directory, name)
    if (keptPrefixes.some((prefix) => name.startsWith(prefix))) continue
    if (!executables.some((file) => isWithin(copy, file))) rmSync(copy, { recursive: true, force: true })
  }
}
