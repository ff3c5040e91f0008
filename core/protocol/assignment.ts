/** One reviewer, asked about one version of a claim. */
export interface Assignment {
  claim: string
  version: number
  reviewer: string
}

/** The key of the pane, and of the commitment, for one attempt at a review. */
export function reviewKey({ claim, version, reviewer }: Assignment, attempt: number): string {
  return `review:${claim}:${version}:${attempt}:${reviewer}`
}

export function assignmentOf(key: string | null | undefined): Assignment | undefined {
  const [, claim, version, reviewer] = /^review:(c\d+):(\d+):\d+:(.+)$/s.exec(key ?? '') ?? []
  return claim && reviewer ? { claim, version: Number(version), reviewer } : undefined
}
