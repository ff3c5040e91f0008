import type { Archived } from './landing.ts'

export function describeArchive({ ref, was_deleted, ignored_directory }: Archived): string {
  const saved = was_deleted
    ? `The worktree had been deleted, so ${ref} has only its last claim or commit.`
    : `Saved to ${ref}.`
  return ignored_directory ? `${saved} Its ignored files are in ${ignored_directory}.` : saved
}
