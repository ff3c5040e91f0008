/** Who is calling: the developer, or something that runs inside one of Flock's panes. */
export type Caller = { kind: 'operator' } | { kind: 'pane'; pane: string }

export const OPERATOR: Caller = { kind: 'operator' }
