/** An error whose message is written for the user: what happened, and what to do. Anything else is a bug. */
export class Refusal extends Error {
  override name = 'Refusal'
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
