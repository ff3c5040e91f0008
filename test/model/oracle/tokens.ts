// Every write holds a unique token, so the origin of any content is known.
import type { Checkout, Files } from '../checkout.ts'

export function formatToken(index: number): string {
  return `token-${index}`
}

function parseTokens(text: string): Set<string> {
  return new Set(text.match(/token-\d+/g))
}

export function getFileTokens(files: Files): Set<string> {
  return parseTokens(Object.values(files).join('\n'))
}

export function getTreeTokens(repository: Checkout, tree: string): Set<string> {
  return parseTokens(repository.runGit(['grep', '-h', 'token-', tree], [0, 1]))
}

export function getAddedTokens(repository: Checkout, from: string, to: string): Set<string> {
  return getTreeTokens(repository, to).difference(getTreeTokens(repository, from))
}

/** The tokens of every commit that `revisions` reach. */
export function getHistoryTokens(repository: Checkout, ...revisions: string[]): Set<string> {
  const patch = repository.runGit(['log', '--patch', '--diff-merges=first-parent', '--format=', ...revisions])
  // A file's name outlives its content, so headers do not count.
  return parseTokens(patch.match(/^\+(?!\+\+).*/gm)?.join('\n') ?? '')
}
