import { mkdirSync } from 'node:fs'
import { expect, onTestFinished, vi } from 'vitest'
import { Emitter } from '../../core/api/emitter.ts'
import { VirtualClock } from '../../core/api/virtual-clock.ts'
import { openKernel } from '../../core/host/kernel.ts'
import { Views } from '../../core/host/views.ts'
import { Home } from '../../core/store/home.ts'
import '../support/host-in-process.ts'
import { lockDatabase } from '../support/locks.ts'
import { test } from '../support/test.ts'

function throwError(): never {
  throw new Error('broken')
}

/** Runs `action`, and returns the callbacks through which its errors would reach the process. */
function captureMicrotasks(action: () => void) {
  const spy = vi.spyOn(globalThis, 'queueMicrotask').mockImplementation(() => {})
  try {
    action()
    return spy.mock.calls.map(([callback]) => callback)
  } finally {
    spy.mockRestore()
  }
}

test('a listener that throws skips no other, and its error is still reported', () => {
  const emitter = new Emitter<number>()
  const received: number[] = []
  emitter.on(throwError)
  emitter.on((value) => received.push(value))

  const reports = captureMicrotasks(() => emitter.emit(7))

  expect(received).toEqual([7])
  expect(reports).toHaveLength(1)
  expect(reports[0]).toThrow('broken')
})

test('a collection whose rows cannot be computed keeps no other from the window', () => {
  const views = new Views(new VirtualClock(0))
  views.provide('runs', throwError)
  views.provide('panes', () => [{ id: 'p1' }] as any)
  const listener = vi.fn()

  expect(captureMicrotasks(() => views.watch(listener))).toHaveLength(1)
  expect(listener).toHaveBeenCalledWith({ panes: { put: [{ id: 'p1' }], remove: [] } })
})

test('a disposer that fails skips neither the other disposers nor the final flush', async ({ box }) => {
  const log = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => log.mockRestore())
  mkdirSync(box.home)
  const home = new Home(box.home)
  const kernel = openKernel(home, new VirtualClock(0))
  const unlock = lockDatabase(box, 'journal.db')
  kernel.documents.set('unsaved', 'kept')
  expect(kernel.backlog.stall).toBeDefined()
  kernel.onClose(unlock)
  kernel.onClose(throwError)
  kernel.onClose(async () => throwError())

  await kernel.close()

  const reopened = openKernel(home, new VirtualClock(0))
  onTestFinished(reopened.close)
  expect(reopened.documents.get('unsaved')).toBe('kept')
  expect(log).toHaveBeenCalledTimes(2)
})
