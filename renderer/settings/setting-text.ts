import { Refusal } from '../../core/api/refusal.ts'

const DECIMAL = /^[+-]?(\d+[.,]?\d*|[.,]\d+)$/

/** Reads a typed number, with a decimal point or comma and optionally its `unit`. Refuses anything else. */
export function parseNumber(text: string, unit = ''): number {
  const typed = text.normalize('NFKC').trim().toLowerCase()
  const digits = typed.endsWith(unit) ? typed.slice(0, typed.length - unit.length).trimEnd() : typed
  if (!DECIMAL.test(digits)) throw new Refusal(`"${text}" is not a number${unit && ` of ${unit}`}.`)
  return Number(digits.replace(',', '.'))
}
