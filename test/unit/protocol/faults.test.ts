import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Gate } from '../../../core/api/gate.ts'
import { drill } from '../../../core/protocol/drill/drill.ts'
import { playSchedule } from '../../../core/protocol/drill/schedule.ts'
import { ROOT } from '../../support/sandbox.ts'

const SCHEDULES = Number(process.env.FLOCK_SCHEDULES ?? 2000)

const GATES = [
  {},
  { check: 'test' },
  { check: 'test', approve: 'auto' },
  { review: ['a'], approve: 'auto' },
  { review: ['a', 'b'], check: 'test' },
  { review: ['a', 'b', 'c'], quorum: 2, approve: 'auto' },
  { review: ['a', 'b'], review_timeout_ms: 1, approve: 'auto' },
  { quorum: ['reviewer', 'integrator'], approve: 'auto' },
  { review: ['a'], optional_review: ['b'], quorum: ['a', 'operator'] },
].map((gate) => Gate.parse(gate))
const MISCONDUCT = [undefined, 'liar', 'equivocator', 'several_roles', 'crash'] as const

/** The first broken promise, over every mix of gate, misconduct and network fault. */
function firstBreach(play: typeof playSchedule, schedules: number, kinds = ['safety', 'progress']) {
  for (let seed = 0; seed < schedules; seed++) {
    // The counts 9, 5 and 16 share no factor, so the seeds run through every combination.
    const [dropped, delayed, repeated, reordered] = [1, 2, 4, 8].map((bit) => (seed & bit) > 0)
    const faults = { misconduct: MISCONDUCT[seed % 5], dropped, delayed, repeated, reordered }
    const breach = play(GATES[seed % 9], faults, seed)
    if (breach && kinds.includes(breach.kind)) return { seed, ...breach }
  }
  return undefined
}

test('under seeded faults nothing commits without its quorum or while frozen, and all lands once they stop', () => {
  expect(firstBreach(playSchedule, SCHEDULES)).toBeUndefined()
}, 3_600_000)

test.each([
  ['standing.ts', 'if (!quorum.met)', 'if (false)', /without its quorum/],
  ['standing.ts', "if (freeze) return is('frozen'", "if (false) return is('frozen'", /while frozen/],
  ['equivocation.ts', 'if (contradicted)', 'if (false)', /without its quorum/],
  ['participant.ts', 'if (a.origin === b.origin) return true', '', /without its quorum/],
  ['guards.ts', 'staleness(claim, envelope)', 'undefined', /without/],
  ['ledger.ts', 'envelope.number <= sender.highest', 'false', /twice/],
])('the schedules catch %s without its guard `%s`', async (file, guard, without, caught) => {
  const copy = mkdtempSync(join(tmpdir(), 'flock-mutant-'))
  onTestFinished(() => rmSync(copy, { recursive: true }))
  for (const folder of ['api', 'protocol'])
    cpSync(join(ROOT, 'core', folder), join(copy, folder), { recursive: true })
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'))
  const source = readFileSync(join(copy, 'protocol', file), 'utf8')
  expect(source).toContain(guard)
  writeFileSync(join(copy, 'protocol', file), source.replace(guard, without))

  const mutant = await import(join(copy, 'protocol/drill/schedule.ts'))
  expect(firstBreach(mutant.playSchedule, 2000, ['safety'])?.what).toMatch(caught)
})

test.each([
  [{ check: 'test' }, []],
  [{ check: 'test', approve: 'auto' }, []],
  [{ review: ['a', 'b'], approve: 'auto' }, []],
  [{ review: ['a', 'b', 'c'], quorum: 2, approve: 'auto' }, []],
  [{ quorum: ['reviewer', 'integrator'], approve: 'auto' }, []],
  [
    { review: ['a', 'b'], quorum: 1, check: 'test', approve: 'auto' },
    ['liar', 'equivocator', 'several_roles'],
  ],
  [
    { review: ['a'], review_timeout_ms: 1, approve: 'auto' },
    ['liar', 'equivocator', 'several_roles', 'crash'],
  ],
])('a drill of %j fails for %j', (gate, failing) => {
  const { scenarios } = drill(Gate.parse(gate), { seed: 1, schedules: 30 })
  expect(scenarios.filter(({ held }) => !held).map(({ scenario }) => scenario)).toEqual(failing)
})
