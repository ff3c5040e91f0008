import type { FlockEngine } from '../../engine/flock-engine.ts'
import type { EngineEvent, EngineState } from '../../engine/engine-state.ts'
import type { Projection } from '../../api/reducer.ts'
import type { Moment } from '../../engine/rows.ts'
import type { Substrate } from '../../engine/substrate.ts'
import type { DepositLog } from '../../store/deposit-log.ts'
import type { Agents } from '../agents/agents.ts'
import type { Prompts } from '../agents/prompts.ts'
import type { Attention } from '../attention/attention.ts'
import type { Kernel } from '../kernel.ts'
import type { Baselines } from '../landing/baselines.ts'
import type { Checkouts } from '../landing/checkouts.ts'
import type { HandEdits } from '../landing/hand-edits.ts'
import type { Proposals } from '../landing/proposals.ts'
import type { RunBranches } from '../landing/run-branches.ts'
import type { Panes } from '../panes/panes.ts'
import type { Claims } from '../protocol/claims.ts'
import type { Commitments } from '../protocol/commitments.ts'
import type { Messages } from '../protocol/messages.ts'
import type { RunEnvironments } from './run-environments.ts'
import type { Workspaces } from '../workspaces.ts'
import type { Lookup } from './lookup.ts'

/** The services that runs are built on. */
export interface RunServices {
  kernel: Kernel
  workspaces: Workspaces
  attention: Attention
  panes: Panes
  agents: Agents
  prompts: Prompts
  messages: Messages
  claims: Claims
  commitments: Commitments
  branches: RunBranches
  checkouts: Checkouts
  proposals: Proposals
  baselines: Baselines
  handEdits: HandEdits
  environments: RunEnvironments
}

/** What the `RunHost` works with. */
export interface WorkContext extends RunServices {
  journal: Projection<EngineState, EngineEvent>
}

export interface RunContext extends WorkContext {
  engine: FlockEngine
  substrate: Substrate
  deposits: DepositLog
  lookup: Lookup
  /** The engine as it is now. */
  moment(): Moment
}
