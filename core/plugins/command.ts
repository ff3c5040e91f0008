import type { Observation, Plugin } from './plugin.ts'

const MAX_CAUSE_LENGTH = 200

function whyNot({ outcome, exit_code, output }: Observation): string {
  if (outcome === 'overdue') return 'it ran past its deadline'
  if (outcome === 'lost') return 'its pane was ended before the command was done'
  const lastLine = output.trim().split('\n').at(-1)?.trim().slice(0, MAX_CAUSE_LENGTH)
  return `exit code ${exit_code}${lastLine ? `: ${lastLine}` : ''}`
}

const getSummaryHeading = (task: string) => `Run ${task}\n\n`

/** Whether `summary` is that of a command which succeeded, and so holds the command and none of its output. */
export function isCommandSummary(task: string, summary: string): boolean {
  return summary.startsWith(getSummaryHeading(task))
}

/** Runs a shell command, whose exit code is its verdict. */
export const commandPlugin: Plugin = {
  manifest: { primary_zone: 'command' },
  encodeTask: ({ run = '' }) => ({ kind: 'command', command: run }),
  verifyGoal(observation, { task }) {
    const { exit_code, outcome, output } = observation
    if (exit_code === 0)
      return {
        summary: `${getSummaryHeading(task.name)}${task.run?.trim()}`,
        next_action: { kind: 'Complete' },
      }
    return {
      summary: whyNot(observation),
      next_action: outcome === 'lost' ? { kind: 'Halt' } : { kind: 'Retry', feedback: output },
    }
  },
}
