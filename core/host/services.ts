import { engineReducer } from '../engine/engine-reducer.ts'
import { Agents } from './agents/agents.ts'
import { Prompts } from './agents/prompts.ts'
import { serveAgentStatus } from './agents/status-methods.ts'
import { Attention } from './attention/attention.ts'
import { serveAwayDigest } from './attention/away-digest.ts'
import { addPaneNeeds } from './attention/pane-needs.ts'
import { PaneOutcomes } from './attention/pane-outcomes.ts'
import { addPromptNeeds } from './attention/prompt-needs.ts'
import { runUserCommand } from './attention/user-command.ts'
import type { Kernel } from './kernel.ts'
import { startLanding } from './landing/landing.ts'
import { servePanes } from './panes/pane-methods.ts'
import { Panes } from './panes/panes.ts'
import { startProtocol } from './protocol/protocol.ts'
import { Reviews } from './protocol/reviews.ts'
import { Usage } from './panes/usage.ts'
import { Recordings } from './recordings/recordings.ts'
import { Replay } from './recordings/replay.ts'
import { withExcerpts } from './runs/excerpting-journal.ts'
import { RunEnvironments } from './runs/run-environments.ts'
import { startRuns } from './runs/runs.ts'
import type { Seat } from './seat.ts'
import { SettingsFile } from './settings.ts'
import type { WebListener } from './web-listener.ts'
import { serveWindow } from './window.ts'
import { Workspaces } from './workspaces.ts'

/** Builds the host's services, each after those that it uses. */
export async function startServices(kernel: Kernel, web: WebListener, seat: Seat) {
  const attention = new Attention(kernel)
  attention.source('setbacks', () => kernel.setbacks.needs())
  kernel.setbacks.changed.on(attention.touch)
  attention.source('uncaught errors', () => kernel.uncaughtErrors.listNeeds())
  kernel.uncaughtErrors.changed.on(attention.touch)
  const settings = new SettingsFile(kernel)
  const workspaces = new Workspaces(kernel)
  const panes = await new Panes(kernel, seat.paneHost).open()
  servePanes(kernel, web, panes, workspaces)
  runUserCommand(kernel, attention, settings, panes)
  serveWindow(kernel, panes)
  const prompts = new Prompts(kernel, panes)
  serveAgentStatus(kernel, panes, prompts)
  const agents = await new Agents(kernel, panes, prompts, workspaces).open()
  const paneOutcomes = new PaneOutcomes(kernel, panes)
  addPaneNeeds(kernel, attention, panes, prompts, agents, paneOutcomes)
  addPromptNeeds(kernel, attention, panes, prompts)
  const { messages, claims, commitments } = startProtocol(kernel, { panes, agents, prompts, attention })
  const environments = new RunEnvironments(kernel, panes)
  const engineJournal = withExcerpts(kernel.journal.project(engineReducer), {
    excerpts: kernel.excerpts,
    clock: kernel.clock,
    panes,
    claims,
  })
  const { branches, checkouts, proposals, baselines, handEdits } = startLanding(kernel, {
    attention,
    panes,
    claims,
    settings,
    workspaces,
    runEnvironments: environments,
    engineJournal,
  })
  new Reviews(kernel, {
    panes,
    agents,
    prompts,
    attention,
    checkouts,
    messages,
    claims,
    commitments,
    environments,
    engineState: engineJournal.state,
  })
  const recordings = new Recordings(kernel, panes, attention, agents.conversations)
  new Replay(kernel, panes, recordings, claims, messages)
  const engine = startRuns({
    kernel,
    workspaces,
    attention,
    panes,
    agents,
    prompts,
    messages,
    claims,
    commitments,
    branches,
    checkouts,
    proposals,
    baselines,
    handEdits,
    environments,
    journal: engineJournal,
  })
  serveAwayDigest({ kernel, panes, paneOutcomes, agents, claims, recordings, engineState: engine.state })
  return {
    engine,
    branches,
    checkouts,
    proposals,
    agents,
    messages,
    claims,
    commitments,
    panes,
    prompts,
    usage: new Usage(kernel, panes),
    settings,
    attention,
    workspaces,
    placeCaller: panes.placeCaller,
  }
}

export type Services = Awaited<ReturnType<typeof startServices>>
