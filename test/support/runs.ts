import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import type { Sandbox } from './sandbox.ts'

export async function startRun(box: Sandbox, toml: string, ...flags: string[]) {
  box.write({ 'flock.toml': toml })
  return box.json('run', ...flags)
}

export async function taskOf(box: Sandbox, name: string) {
  return (await box.json('task', 'list')).findLast((task) => task.name === name)
}

export async function claimOf(box: Sandbox, name: string) {
  return (await box.json('claim', 'list')).findLast((claim) => claim.task === name)
}

export async function untilTask(box: Sandbox, name: string, expected: string | object) {
  await expect
    .poll(() => taskOf(box, name))
    .toMatchObject(typeof expected === 'string' ? { state: expected } : expected)
  return taskOf(box, name)
}

export async function untilClaim(box: Sandbox, name: string, expected: string | object) {
  await expect
    .poll(() => claimOf(box, name))
    .toMatchObject(typeof expected === 'string' ? { state: expected } : expected)
  return claimOf(box, name)
}

/** A file in the sandbox's HOME, through which a test and its commands talk. */
export function note(box: Sandbox, name: string) {
  const path = join(box.env.HOME, name)
  return existsSync(path) ? readFileSync(path, 'utf8') : undefined
}

/** Shell that waits, silently, until the test calls `open` with the same name. */
export const gate = (name: string) => `until [ -e ~/${name} ]; do sleep 0.05; done`
export const open = (box: Sandbox, name: string) => box.write({ [name]: '' }, box.env.HOME)
