import { FlockEngine } from '../../engine/flock-engine.ts'
import { Substrate } from '../../engine/substrate.ts'
import { DepositLog } from '../../store/deposit-log.ts'
import { DepositRate } from '../field/deposit-rate.ts'
import { serveField } from '../field/field-methods.ts'
import { depositPaneOutput } from '../field/pane-deposits.ts'
import { followClaims } from './claim-follower.ts'
import { followEnvironmentHolds } from './environment-holds.ts'
import { writeEpisodes } from './episodes.ts'
import { followConversations } from './follow-ups.ts'
import { withdrawClaimsOfFailedTurns } from './late-failures.ts'
import { serveHandClaims } from './hand-claims.ts'
import { keepAwake } from './keep-awake.ts'
import { Lookup } from './lookup.ts'
import { paneRunHost } from './pane-run-host.ts'
import { servePreparations } from './preparations.ts'
import type { RunContext, WorkContext } from './run-context.ts'
import { serveRunControls } from './run-controls.ts'
import { newRunId } from './run-ids.ts'
import { addRunNeeds } from './run-needs.ts'
import { serveRunStarts } from './run-starts.ts'
import { showRuns } from './run-views.ts'
import { serveSlots } from './slot-methods.ts'
import { serveTaskActions } from './task-actions.ts'
import { watchTouchedFiles } from './touched-files.ts'

/** Starts the FlockEngine on the host's journal, panes and repositories, and takes up its unfinished work. */
export function startRuns(services: WorkContext): FlockEngine {
  const { kernel, journal, panes } = services
  const { clock, excerpts } = kernel
  const deposits = new DepositLog(kernel.database, kernel.backlog, clock)
  const substrate = new Substrate(clock, deposits.recall)
  substrate.deposited.on((made) => deposits.add(made))
  kernel.onClose(() => deposits.flush())

  const engine = new FlockEngine({
    host: paneRunHost(services),
    clock,
    journal,
    substrate,
    newRunId,
    readExcerpt: excerpts.read,
  })
  kernel.closing.addEventListener('abort', () => engine.close())
  const context: RunContext = {
    ...services,
    engine,
    substrate,
    deposits,
    lookup: new Lookup(engine.state, panes, kernel.views),
    moment: () => engine.moment(),
  }

  const rate = new DepositRate(clock)
  depositPaneOutput(panes, substrate, rate)
  serveField(context, rate)
  serveSlots(context)
  servePreparations(context)
  serveRunStarts(context)
  serveRunControls(context)
  serveTaskActions(context)
  serveHandClaims(context)
  addRunNeeds(context)
  showRuns(context)
  followClaims(context)
  followConversations(context)
  withdrawClaimsOfFailedTurns(context)
  watchTouchedFiles(context)
  keepAwake(context)
  writeEpisodes(context)
  followEnvironmentHolds(context)
  engine.recover()
  return engine
}
