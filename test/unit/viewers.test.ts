import { EventEmitter } from 'node:events'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import type { WebSocket } from 'ws'
import { Viewers } from '../../core/panes/viewers.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

const KB = 1024

/** Viewers of a program that has printed 256 kB, none of which they have acknowledged. */
function flooded(count: number) {
  const viewers = new Viewers(() => ({ cols: 80, rows: 24, data: '', unfinished: '' }))
  const program = { held: false, input() {}, resize() {}, holdOutput: (held) => void (program.held = held) }
  viewers.started(program)
  const all = Array.from({ length: count }, () => {
    const socket = Object.assign(new EventEmitter(), { send: vi.fn() })
    viewers.add(socket as unknown as WebSocket)
    return {
      acknowledge: (bytes: number) => socket.emit('message', JSON.stringify({ type: 'ack', bytes }), false),
      snapshots: () => socket.send.mock.calls.filter(([data]) => typeof data === 'string').length,
    }
  })
  viewers.output('x'.repeat(256 * KB))
  return { program, all }
}

test('a viewer that is slow but keeps going holds its program, and misses nothing', () => {
  const { program, all } = flooded(1)
  for (let taken = 0; taken < 128; taken += 16) {
    vi.advanceTimersByTime(900)
    expect(program.held).toBe(true)
    all[0].acknowledge(16 * KB)
  }
  expect(program.held).toBe(false)
  all[0].acknowledge(128 * KB)
  expect(all[0].snapshots()).toBe(1)
})

test('a viewer that has stopped is left behind, though another keeps going', () => {
  const { program, all } = flooded(2)
  const [stopped, going] = all
  going.acknowledge(128 * KB)
  for (let step = 0; step < 2; step++) {
    vi.advanceTimersByTime(600)
    going.acknowledge(16 * KB)
  }
  expect(program.held).toBe(false)
  stopped.acknowledge(256 * KB)
  expect([stopped.snapshots(), going.snapshots()]).toEqual([2, 1])
})

test('the viewers of a pane are freed once its program has exited and its last terminal has closed', () => {
  const onUnused = vi.fn()
  const viewers = new Viewers(() => ({ cols: 80, rows: 24, data: '', unfinished: '' }), onUnused)
  const addTerminal = () => {
    const socket = Object.assign(new EventEmitter(), { send() {} })
    viewers.add(socket as unknown as WebSocket)
    return socket
  }
  viewers.started({ input() {}, resize() {}, holdOutput() {} })
  addTerminal().emit('close')
  const terminal = addTerminal()
  viewers.exited()
  expect(onUnused).not.toHaveBeenCalled()
  terminal.emit('close')
  expect(onUnused).toHaveBeenCalledOnce()
})
