import { execFile } from 'node:child_process'
import { cpSync, existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../support/sandbox.ts'
import { Installed, runMainJob } from './main-job.ts'

/** The developer's own npm settings, and none that `npm run` has added. Unoptimised, SQLite compiles far sooner. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_ENV$)/.test(name))),
  CFLAGS: '-O0',
  CXXFLAGS: '-O0',
}

async function run(cwd: string, command: string, ...args: string[]) {
  return (await promisify(execFile)(command, args, { cwd, env })).stdout.trim()
}

function sandbox() {
  const box = new Installed()
  box.env.BROWSER = 'true'
  onTestFinished(() => (box.command ? box.dispose() : undefined))
  return box
}

test('installed globally from the tarball, flk does the main job', async () => {
  const box = sandbox()
  const tarball = join(box.root, await run(ROOT, 'npm', 'pack', '--silent', '--pack-destination', box.root))
  const prefix = join(box.root, 'global')
  mkdirSync(join(prefix, 'lib'), { recursive: true })
  // The strict flag is what a later npm will do unasked.
  const scripts = [`--allow-scripts=better-sqlite3,koffi,node-pty,${tarball}`, '--strict-allow-scripts']
  await run(box.root, 'npm', 'install', '--global', '--prefix', prefix, ...scripts, tarball)
  box.command = join(prefix, 'bin', 'flk')
  await runMainJob(box)
})

test('installed into a project from a git URL, flk does the main job, and the library loads', async () => {
  const box = sandbox()
  // The files as they are now, committed or not.
  const source = join(box.root, 'source')
  const files = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
  for (const file of files.split('\0').filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(source, file))
  }
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'Flock']]) box.git('-C', source, ...args)

  const consumer = join(box.root, 'consumer')
  box.write({ 'package.json': '{ "private": true }' }, consumer)
  await run(consumer, 'npm', 'install', `git+file://${source}`)
  box.command = join(consumer, 'node_modules', '.bin', 'flk')
  await runMainJob(box)
  expect(await run(consumer, 'node', '-p', "typeof require('flock').FlockEngine")).toBe('function')
})
