import { randomInt } from 'node:crypto'

/** No vowels, so that an id spells nothing, and none of the characters that look alike. */
const LETTERS = 'bcdfghjkmnpqrstvwxz23456789'

/** Random, because a run's branch shares its repository with those of other data folders. */
export function newRunId(): string {
  return Array.from({ length: 6 }, () => LETTERS[randomInt(LETTERS.length)]).join('')
}

/** A task's name from the first words of what it is about. */
export function nameFrom(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['work']
  return [...words.slice(0, 4).join('-')].slice(0, 28).join('').replace(/-$/, '')
}
