import { existsSync } from 'node:fs'
import { Gate } from '../api/gate.ts'
import { parseFlockFile } from '../engine/flock-file.ts'
import { checkTaskGate, gateOf } from '../engine/task-gate.ts'
import { drill, type DrillResult } from '../protocol/drill/drill.ts'
import { FLOCK_FILE, readFlockText } from '../store/flock-files.ts'
import { table } from './output.ts'

export interface DrillReport {
  held: boolean
  /** Tasks that share a rule are drilled once. With no tasks named, it is the rule of a claim made by hand. */
  rules: (DrillResult & { tasks: string[]; gate: Gate })[]
}

function rulesIn(file: string | undefined): { tasks: string[]; gate: Gate }[] {
  if (file === undefined && !existsSync(FLOCK_FILE)) return [{ tasks: [], gate: Gate.parse({}) }]
  const { path, text } = readFlockText(file ?? FLOCK_FILE)
  const { settings, tasks } = parseFlockFile(text, path, (flock) => {
    for (const task of flock.tasks) checkTaskGate(task, flock.settings)
  })
  const rules = new Map<string, { tasks: string[]; gate: Gate }>()
  for (const task of tasks.filter(({ worktree }) => worktree)) {
    const gate = gateOf(task, settings)
    // A drill runs no check, so which command it is makes no difference.
    const shape = JSON.stringify({ ...gate, check: gate.check !== undefined })
    const rule = rules.get(shape) ?? { tasks: [], gate }
    rule.tasks.push(task.name)
    rules.set(shape, rule)
  }
  return rules.size > 0 ? [...rules.values()] : [{ tasks: [], gate: Gate.parse({ check: settings.check }) }]
}

export function drillFile(
  file: string | undefined,
  options: { seed: number; schedules: number },
): DrillReport {
  const rules = rulesIn(file).map((rule) => ({ ...rule, ...drill(rule.gate, options) }))
  return { held: rules.every(({ held }) => held), rules }
}

function describeGate({ check, review, quorum, review_timeout_ms, approve }: Gate): string {
  const reviewers = review.length > 0 && `${quorum ?? 'all'} of ${review.join(', ')}`
  return [
    check ? 'a check' : 'no check',
    (Array.isArray(quorum) ? quorum.join(' plus ') : reviewers) || 'no reviewer',
    ...(review_timeout_ms ? ['silence approves in the end'] : []),
    `${approve} approval`,
  ].join('; ')
}

export function describeDrill({ rules }: DrillReport): string {
  const describe = ({ tasks, gate, scenarios, advice }: DrillReport['rules'][number]) => [
    `${tasks.join(', ') || 'A claim made by hand'}: ${describeGate(gate)}`,
    table(
      ['FAULT', 'RESULT', 'SCHEDULES'],
      scenarios.map(({ scenario, schedules, failures, example }) => [
        scenario,
        example ? 'FAILED' : 'held',
        example
          ? `${failures} of ${schedules}: ${example.what} (first with seed ${example.seed})`
          : schedules,
      ]),
      '',
    ),
    ...(advice ? [advice] : []),
  ]
  return rules.map((rule) => describe(rule).join('\n')).join('\n\n')
}
