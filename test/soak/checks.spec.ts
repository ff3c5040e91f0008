import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@playwright/test'
import { UNCAUGHT_ERROR_PREFIX } from '../../core/host/uncaught-errors.ts'
import { connect } from '../../core/store/database.ts'
import { CHECKS, examine } from './checks.ts'
import { Soak } from './soak.ts'

test('each check of the soak fails on the harm that it looks for', async () => {
  const soak = new Soak(1)
  const { site, ledger } = soak
  const { box } = site
  const sql = (statements: string) =>
    connect(join(box.home, 'journal.db')).unsafeMode().exec(statements).close()
  try {
    await soak.run(0)
    await box.json('stop')
    await expect.poll(() => examine(site, ledger)).toEqual({})

    const [run] = ledger.runs
    const branch = `flock/${run}`
    const seen = (held) => ({ task: `${run}/api`, tip: box.git('rev-parse', branch), held })
    const harms: [keyof typeof CHECKS, () => unknown][] = [
      ['nothing acknowledged is lost', () => sql(`DELETE FROM events WHERE type = 'slot.set'`)],
      ['nothing acknowledged is lost', () => box.git('branch', '-f', branch, 'main')],
      [
        'nothing lands twice',
        () =>
          box.git(
            'branch',
            '-f',
            branch,
            box.git('commit-tree', '-p', branch, '-m', 'Again', `${branch}^{tree}`),
          ),
      ],
      ['no attempt runs twice', () => appendFileSync(site.witness, `${run}/api\n`)],
      ['nothing lands unapproved', () => ledger.approvals.pop()],
      ['nothing lands unapproved', () => ledger.sightings.push(seen('unapproved'))],
      ['nothing lands while frozen', () => ledger.sightings.push(seen('frozen'))],
      ['the work finishes', () => sql(`DELETE FROM events WHERE type = 'task.reported'`)],
      ['the work finishes', () => box.git('branch', '-f', branch, 'main')],
      [
        'no deadline passes',
        () => sql(`UPDATE events SET type = 'commitment.expired' WHERE type = 'commitment.taken'`),
      ],
      ['flk audit passes', () => sql('UPDATE events SET at = 0 WHERE seq = 3')],
      [
        'the databases and the repository are whole',
        () => sql(`PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 'events_by_time'`),
      ],
      [
        'the databases and the repository are whole',
        () => rmSync(join(box.project, '.git/objects', box.git('rev-parse', 'main').replace(/../, '$&/'))),
      ],
      ['no process is left', () => once(spawn('cat', { env: box.env }), 'spawn')],
    ]
    const sound = { ledger: structuredClone(ledger), copies: [box.home, box.project, site.witness] }
    for (const path of sound.copies)
      cpSync(path, `${path}.sound`, { recursive: true, filter: (one) => !one.endsWith('.sock') })
    for (const [check, harm] of harms) {
      expect(await CHECKS[check](site, ledger), `${check}, before`).toEqual([])
      await harm()
      expect(await CHECKS[check](site, ledger), check).not.toEqual([])
      Object.assign(ledger, structuredClone(sound.ledger))
      for (const path of sound.copies) {
        rmSync(path, { recursive: true })
        cpSync(`${path}.sound`, path, { recursive: true })
      }
    }
  } finally {
    await soak.dispose()
  }
})

test('a host that ends unasked is noticed', async () => {
  const soak = new Soak(1)
  const { site, ledger } = soak
  try {
    const running = soak.run(0)
    await expect.poll(() => ledger.runs).not.toEqual([])
    site.signal(site.pidOf('host'), 'SIGKILL')
    await running
    expect(CHECKS['nothing crashes by itself'](site, ledger)).toHaveLength(1)
    appendFileSync(join(site.box.home, 'logs/host.log'), `${UNCAUGHT_ERROR_PREFIX} Error: broken\n`)
    expect(CHECKS['nothing crashes by itself'](site, ledger)).toHaveLength(2)
  } finally {
    await soak.dispose()
  }
})
