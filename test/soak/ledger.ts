/** What the soak saw for itself, which the checks hold against git and SQLite afterwards. */
export class Ledger {
  /** Each call that writes carries a receipt. These are the ones whose call Flock answered with success. */
  readonly receipts: { receipt: string; method: string }[] = []
  readonly runs: string[] = []
  readonly panes: { id: string; name: string }[] = []
  readonly landings: { claim: string; branch: string; commit: string }[] = []
  /** Every approval that was sent, answered or not. */
  readonly approvals: { task: string; digest: string }[] = []
  /** Where a run's branch stood at a moment when a task's work had no right to be on it. */
  readonly sightings: { task: string; tip: string; held: 'unapproved' | 'frozen' }[] = []
  /** Hosts that ended though no one ended them, and errors of the page. */
  readonly crashes: string[] = []
  /** How often each thing happened, for the summary. */
  readonly tally: Record<string, number> = {}

  count(what: string): void {
    this.tally[what] = (this.tally[what] ?? 0) + 1
  }
}
