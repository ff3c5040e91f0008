import { closest, distance } from 'fastest-levenshtein'

/** The end of an error message about a mistyped name, or nothing where no known name is close. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const names = [...known]
  if (names.length === 0 || typed.length > 200) return ''
  const best = closest(typed, names)
  // Two edits turn any short name into any other, so at least half of it has to be left.
  const edits = Math.min(Math.max(2, typed.length / 3), Math.max(typed.length, best.length) / 2)
  return distance(typed, best) <= edits ? ` Did you mean "${best}"?` : ''
}
