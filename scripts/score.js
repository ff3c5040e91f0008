// `npm run score`: measures `flk detect` on the labelled recordings that lie beside this repository.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))
const scorer = path('../../shared/agents/score.mjs')
const MODES = [
  { name: 'as recorded', flags: [], least: 0.99 },
  { name: 'without OSC 7501', flags: ['--without-7501'], least: 0.97 },
]

if (!existsSync(scorer)) {
  console.log(`Skipped: there is no ${scorer}.`)
  process.exit(0)
}

for (const { name, flags, least } of MODES) {
  const output = execFileSync(process.execPath, [scorer, path('../out/main/flk.cjs'), ...flags])
  const { accuracy, samples, dialogs, missed, blocked_read_as_idle } = JSON.parse(output)
  const passed = accuracy >= least && missed === 0 && blocked_read_as_idle === 0
  console.log(
    `${passed ? 'ok' : 'FAILED'}, ${name}: ${(accuracy * 100).toFixed(2)}% of ${samples} samples (at least ${least * 100}%), ` +
      `${missed} of ${dialogs} dialogs missed, ${blocked_read_as_idle} blocked samples read as idle`,
  )
  if (!passed) process.exitCode = 1
}
