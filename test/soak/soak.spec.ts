import { writeFileSync } from 'node:fs'
import { expect, test } from '@playwright/test'
import { CHECKS, examine } from './checks.ts'
import { FINISH_MS, Soak } from './soak.ts'

const seed = Number(process.env.SOAK_SEED)
const minutes = Number(process.env.SOAK_MINUTES)

test(`a busy flock comes through ${minutes} min of faults, with seed ${seed}`, async ({}, info) => {
  test.setTimeout(minutes * 60_000 + 3 * FINISH_MS)
  const soak = new Soak(seed)
  const { site, ledger, window } = soak
  try {
    await soak.run(minutes * 60_000)
    // The page has not been reloaded since it was last killed.
    await site.box.json('pane', 'start', '--name', 'the-last-pane', '--', 'cat')
    await expect.soft(window.page.getByText('the-last-pane').first()).toBeVisible()
    await site.box.json('stop')
    await expect
      .configure({ soft: true })
      .poll(() => CHECKS['no process is left'](site))
      .toEqual([])
    expect(await examine(site, ledger)).toEqual({})
  } finally {
    writeFileSync(info.outputPath('faults.log'), soak.log.join('\n'))
    const tally = Object.entries({ runs: ledger.runs.length, ...ledger.tally }).sort()
    console.log(tally.map(([what, count]) => `${String(count).padStart(6)}  ${what}`).join('\n'))
    try {
      site.copyTo(info.outputPath('site'))
    } finally {
      await soak.dispose()
    }
  }
})
