import { agentStatusMethods } from './agent-status.ts'
import { agentMethods } from './agents.ts'
import { attentionMethods } from './attention.ts'
import { fieldMethods } from './field.ts'
import { claimMethods } from './claims.ts'
import { commitmentMethods } from './commitments.ts'
import { confirmationMethods } from './confirmations.ts'
import { demoMethods } from './demo.ts'
import { hostMethods } from './host.ts'
import { messageMethods } from './messages.ts'
import { metricsMethods } from './metrics.ts'
import { paneMethods } from './panes.ts'
import { runMethods } from './runs.ts'
import { slotMethods } from './slots.ts'
import { windowMethods } from './window.ts'
import { settingsMethods } from './settings.ts'
import { landingMethods } from './landing.ts'
import { recordingMethods } from './recordings.ts'
import type { ViewChange } from './view.ts'
import { workspaceMethods } from './workspaces.ts'

/** Every method of the host. The window, the CLI and the MCP server all call these and nothing else. */
export const contract = {
  ...agentStatusMethods,
  ...attentionMethods,
  ...fieldMethods,
  ...claimMethods,
  ...commitmentMethods,
  ...confirmationMethods,
  ...demoMethods,
  ...hostMethods,
  ...recordingMethods,
  ...settingsMethods,
  ...windowMethods,
  ...messageMethods,
  ...metricsMethods,
  ...paneMethods,
  ...runMethods,
  ...slotMethods,
  ...workspaceMethods,
  ...landingMethods,
  ...agentMethods,
}
export type Contract = typeof contract

/** A line of `flk events`. */
export type HostEvent = { type: string; at: number } & Record<string, unknown>

/** What the host sends unasked, once a client has called the matching `watch`. */
export interface Notifications {
  'view.changed': ViewChange
  event: HostEvent
}
