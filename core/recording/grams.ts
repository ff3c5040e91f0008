// The terms of the search index. A passage can hold a text only if it holds every term of that text.

/**
 * There are only a thousand trigrams of digits, and any part of a log holds most of them. So numbers are
 * also indexed by each five characters of which at least four are digits.
 */
const NUMBER = /(?=(\d{4}.|\d{3}\D\d|\d\d\D\d\d|\d\D\d{3}|\D\d{4}))/g
/** Stands for white space within a term, since a space parts the terms. */
const SPACE = '\x7f'

/** Going down and then up merges every pair of letters that a search takes for the same. */
const fold = (text: string) =>
  text
    .replace(/[\s\0]+/g, SPACE)
    .toLowerCase()
    .toUpperCase()

const numbersOf = (text: string) => new Set(Array.from(text.matchAll(NUMBER), (match) => match[1] as string))

function trigramsOf(text: string): Set<string> {
  const trigrams = new Set<string>()
  for (let start = 0; start + 3 <= text.length; start++) trigrams.add(text.slice(start, start + 3))
  return trigrams
}

/** Each run of one, two or three characters in a passage, and its numbers, as a document for FTS5. */
export function termsOf(passage: string): string {
  const text = fold(passage)
  const trigrams = trigramsOf(text + SPACE + SPACE)
  const short = new Set<string>()
  for (const trigram of trigrams) short.add(trigram.slice(0, 1)).add(trigram.slice(0, 2))
  return [...short, ...trigrams, ...numbersOf(text)].join(' ')
}

/** The FTS5 query for the passages that may hold a text. */
export function queryFor(search: string): string {
  const text = fold(search)
  const numbers = [...numbersOf(text)]
  const rest = [...trigramsOf(text)].filter((trigram) => !numbers.some((number) => number.includes(trigram)))
  // Each term costs a walk through its list. Beside a number, which rules out most, a third of the rest is enough.
  const thinned = rest.filter((_, index) => numbers.length === 0 || index % 3 === 0)
  const terms = text.length < 3 ? [text] : [...numbers, ...thinned]
  return terms.map((term) => `"${term.replaceAll('"', '""')}"`).join(' AND ')
}
