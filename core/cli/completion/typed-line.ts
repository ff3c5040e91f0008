const PIECE = /\s+|\\(.?)|'([^']*)('?)|"((?:[^"\\]|\\.?)*)("?)|[^\s\\'"]+/gs

/** The words of a half-typed line, the last being the one at the cursor, and the quote that is left open. */
export function readLine(line: string): { words: string[]; quote: string } {
  const words = ['']
  let quote = ''
  for (const [piece, escaped, single, closed, double, shut] of line.trimStart().matchAll(PIECE)) {
    quote = closed === '' ? "'" : shut === '' ? '"' : ''
    if (/^\s/.test(piece)) words.push('')
    else words.push(words.pop() + (escaped ?? single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? piece))
  }
  return { words, quote }
}

/** Bash inserts a completion as it is, so a name has to be made safe for the quote that it lands in. */
export function escapedForBash(text: string, quote: string): string {
  if (!quote) return text.replace(/[^\w@%+=:,./\P{ASCII}-]/gu, '\\$&')
  const special = quote === '"' ? /["\\$`!]/g : /'/g
  const closed = text.replace(special, `${quote}\\$&${quote}`) + quote
  // Readline takes a quote at the start for the one that was typed.
  return closed.startsWith(quote) ? quote + closed : closed
}
