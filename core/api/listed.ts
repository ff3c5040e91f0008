/** Names a few things in a sentence. */
export function listed(names: string[], most = 20): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '')
}

/** The items of a list that someone typed, with commas between them. */
export function splitCommaList(text = ''): string[] {
  return text.split(',').flatMap((item) => item.trim() || [])
}
