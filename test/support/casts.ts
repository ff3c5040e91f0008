import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { CastReader } from '../../core/terminal/asciicast.ts'
import { ROOT } from './sandbox.ts'

/** Recordings of real agents, each with the size of its file once unpacked. */
export function agentCasts(folder = join(ROOT, 'test/fixtures/detection')) {
  return readdirSync(folder)
    .filter((name) => /\.cast(\.gz)?$/.test(name))
    .map((name) => {
      const stored = readFileSync(join(folder, name))
      const file = name.endsWith('.gz') ? gunzipSync(stored) : stored
      return { name, bytes: file.length, ...parseCast(file.toString(), name) }
    })
}

export function parseCast(text: string, name: string) {
  const reader = new CastReader(name)
  const events = text.split('\n').flatMap((line) => reader.read(line) ?? [])
  return { ...reader.header, events }
}
