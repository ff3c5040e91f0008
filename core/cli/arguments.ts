import { InvalidArgumentError } from 'commander'

/** A commander parser for a number within bounds. */
export function numberFrom(min: number, max = Infinity): (text: string) => number {
  return (text) => {
    const value = text.trim() === '' ? NaN : Number(text)
    if (value >= min && value <= max) return value
    throw new InvalidArgumentError(
      `Give a number ${max === Infinity ? `of ${min} or more` : `from ${min} to ${max}`}.`,
    )
  }
}

/** A commander parser for an option that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}
