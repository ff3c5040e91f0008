// Shows that the model test finds each fault: node test/model/mutation/run.ts [NAME...]
// It builds and tests a copy of the checkout. It exits with 1 if a mutation no longer applies, or is not found.
import { execFileSync, spawnSync } from 'node:child_process'
import { cpSync, mkdtempDisposableSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ROOT } from '../../support/sandbox.ts'
import { MUTATIONS, type Mutation } from './mutations.ts'

/** Only the oracle's verdicts count, and no timeout or crash. */
const FINDING_PATTERN = /Seed \d+, step \d+: (Invariant \d|Update|Conflict markers): .*/

function findMutation(name: string): Mutation {
  const mutation = MUTATIONS.find((candidate) => candidate.name === name)
  if (mutation) return mutation
  throw new Error(
    `No mutation is named "${name}". The names are ${MUTATIONS.map((one) => one.name).join(', ')}.`,
  )
}

function applyMutation({ name, file, search, replacement }: Mutation): string {
  const parts = readFileSync(join(ROOT, file), 'utf8').split(search)
  if (parts.length === 2) return parts.join(replacement)
  throw new Error(`The mutation ${name} is stale: ${file} has ${parts.length - 1} matches of \`${search}\`.`)
}

function copyCheckout(directory: string): void {
  const args = ['ls-files', '--cached', '--others', '--exclude-standard']
  for (const file of execFileSync('git', args, { cwd: ROOT, encoding: 'utf8' }).trim().split('\n'))
    cpSync(join(ROOT, file), join(directory, file))
  symlinkSync(join(ROOT, 'node_modules'), join(directory, 'node_modules'))
}

function runModelTest(file: string, mutatedSource: string): string {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'flock-mutation-'))
  copyCheckout(directory.path)
  writeFileSync(join(directory.path, file), mutatedSource)
  const options = { cwd: directory.path, env: { ...process.env, NO_COLOR: '1' }, encoding: 'utf8' } as const
  execFileSync('npx', ['electron-vite', 'build', '--logLevel', 'error'], options)
  const { stdout, stderr } = spawnSync(
    'npx',
    ['vitest', 'run', '--bail=1', 'test/model/model.test.ts'],
    options,
  )
  return stdout + stderr
}

const names = process.argv.slice(2)
const mutations = names.length > 0 ? names.map(findMutation) : MUTATIONS
// All are applied first, so that a stale one fails at once.
for (const { name, file, source } of mutations.map((one) => ({ ...one, source: applyMutation(one) }))) {
  const output = runModelTest(file, source)
  const finding = FINDING_PATTERN.exec(output)?.[0]
  console.log(`${name}: ${finding ?? `NOT FOUND\n${output}`}`)
  if (!finding) process.exitCode = 1
}
