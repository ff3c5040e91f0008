// Each check gives what it finds wrong. But for `flk audit`, they read git, SQLite and /proc, and ask Flock nothing.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { UNCAUGHT_ERROR_PREFIX } from '../../core/host/uncaught-errors.ts'
import { connect } from '../../core/store/database.ts'
import { CLAIMING } from './flock.ts'
import type { Ledger } from './ledger.ts'
import type { Site } from './site.ts'

type Check = (site: Site, ledger: Ledger) => string[] | Promise<string[]>

function query({ box }: Site, file: string, sql: string): any[] {
  const database = connect(join(box.home, file), { readonly: true })
  try {
    return database.prepare(sql).pluck().all()
  } finally {
    database.close()
  }
}

const events = (site: Site, type: string) =>
  query(site, 'journal.db', `SELECT body FROM events WHERE type GLOB '${type}' ORDER BY seq`).map((body) =>
    JSON.parse(body),
  )

const runs = (site: Site): string[] => events(site, 'run.started').map(({ run }) => run.id)

/** The host survives these, so only its log shows them. */
function listUncaughtErrors({ box }: Site): string[] {
  const lines = readFileSync(join(box.home, 'logs/host.log'), 'utf8').split('\n')
  return lines.filter((line) => line.startsWith(UNCAUGHT_ERROR_PREFIX))
}

/** Undefined means that git said no. */
function git({ box }: Site, ...args: string[]): string | undefined {
  try {
    return box.git(...args)
  } catch {
    return undefined
  }
}

/** The work of a task, as a commit or tree holds it. By default, that is the tip of its run. */
function workOf(site: Site, task: string, at = `flock/${task.split('/')[0]}`) {
  return git(site, 'show', `${at}:${task.split('/')[1]}.txt`)
}

const claimingTasks = (site: Site) =>
  runs(site).flatMap((run) =>
    Object.entries(CLAIMING).map(([name, task]) => ({ ...task, id: `${run}/${name}` })),
  )

const sighted = (site: Site, { sightings }: Ledger, when: string) =>
  sightings
    .filter(({ task, tip, held }) => held === when && workOf(site, task, tip) !== undefined)
    .map(({ task }) => `${task} was on its branch while it was ${when}.`)

function counts(items: string[]): Map<string, number> {
  const counted = new Map<string, number>()
  for (const item of items) counted.set(item, (counted.get(item) ?? 0) + 1)
  return counted
}

export const CHECKS = {
  'nothing acknowledged is lost': (site, ledger) => {
    const bodies = query(site, 'journal.db', 'SELECT body FROM events')
    const stored = new Set([
      ...bodies.flatMap((body) => body.match(/receipt-\d+/g) ?? []),
      ...runs(site),
      ...query(site, 'recordings.db', `SELECT id || ' ' || (row ->> 'name') FROM panes`),
    ])
    const acknowledged = [
      ...ledger.receipts.map(({ receipt }) => receipt),
      ...ledger.runs,
      ...ledger.panes.map(({ id, name }) => `${id} ${name}`),
    ]
    return [
      ...acknowledged.filter((one) => !stored.has(one)).map((one) => `${one} is in no database.`),
      ...ledger.landings
        .filter(
          ({ commit, branch }) => git(site, 'merge-base', '--is-ancestor', commit, branch) === undefined,
        )
        .map(({ claim, branch }) => `${claim} is no longer on ${branch}.`),
    ]
  },

  'nothing lands twice': (site) =>
    runs(site).flatMap((run) => {
      const moves = site.box.git('reflog', `flock/${run}`).split('\n').length - 1
      const tasks = Object.keys(CLAIMING).length
      return moves > tasks ? `flock/${run} moved ${moves} times for ${tasks} tasks.` : []
    }),

  'no attempt runs twice': (site) => {
    const dispatched = counts(events(site, 'task.dispatched').map(({ task }) => task))
    return [...counts(readFileSync(site.witness, 'utf8').trim().split('\n'))]
      .filter(([task, starts]) => starts > (dispatched.get(task) ?? 0))
      .map(([task, starts]) => `${task} started ${starts} times in ${dispatched.get(task)} attempts.`)
  },

  'nothing lands unapproved': (site, ledger) => [
    ...sighted(site, ledger, 'unapproved'),
    ...claimingTasks(site).flatMap(({ id, approve }) => {
      const landed = workOf(site, id)
      const approved = ({ task, digest }) => task === id && workOf(site, id, digest) === landed
      return approve === 'auto' || landed === undefined || ledger.approvals.some(approved)
        ? []
        : `What landed for ${id} was never approved.`
    }),
  ],

  'nothing lands while frozen': (site, ledger) => sighted(site, ledger, 'frozen'),

  'the work finishes': (site) => {
    const last = new Map(
      events(site, 'task.added').map(({ run, descriptor }) => [`${run}/${descriptor.name}`, '']),
    )
    for (const { task, outcome, why, type } of events(site, 'task.*')) {
      if (outcome) last.set(task, outcome.to === 'accepted' ? 'accepted' : `${outcome.to}: ${why}`)
      else if (type === 'task.dispatched') last.set(task, 'running')
    }
    return [
      ...[...last].flatMap(([task, state]) =>
        state === 'accepted' ? [] : `${task} is ${state || 'pending'}`,
      ),
      ...claimingTasks(site).flatMap(({ id }) =>
        workOf(site, id) === id ? [] : `${id} is not on its branch.`,
      ),
    ]
  },

  'no deadline passes': (site) =>
    events(site, 'commitment.expired').map(({ id }) => `${id} ran past its deadline.`),

  'flk audit passes': async ({ box }) => {
    const { code, stdout, stderr } = await box.flk('audit')
    return code === 0 ? [] : [stdout + stderr]
  },

  'the databases and the repository are whole': (site) => [
    ...['journal.db', 'recordings.db', 'search.db']
      .filter((file) => file !== 'search.db' || existsSync(join(site.box.home, file)))
      .flatMap((file) => query(site, file, 'PRAGMA integrity_check').map((found) => `${file}: ${found}`))
      .filter((found) => !found.endsWith(': ok')),
    ...(git(site, 'fsck', '--no-dangling') === undefined ? ['git fsck fails.'] : []),
  ],

  'nothing crashes by itself': (site, { crashes }) => [...crashes, ...listUncaughtErrors(site)],

  'no process is left': (site) => site.processes().map((pid) => `Process ${pid} is left.`),
} satisfies Record<string, Check>

/** The findings of each check that has any. Flock must have been stopped. */
export async function examine(site: Site, ledger: Ledger): Promise<Record<string, string[]>> {
  const findings = {}
  for (const [name, check] of Object.entries<Check>(CHECKS)) {
    const found = await check(site, ledger)
    if (found.length > 0) findings[name] = found
  }
  return findings
}
