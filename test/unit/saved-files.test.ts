import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { parseFlockFile } from '../../core/engine/flock-file.ts'
import { AgentManifests } from '../../core/store/agent-manifests.ts'
import { readCastFile } from '../../core/store/cast-file.ts'
import { readFlockText } from '../../core/store/flock-files.ts'
import { Home } from '../../core/store/home.ts'
import { readSettings } from '../../core/store/settings-file.ts'

const folder = mkdtempSync(join(tmpdir(), 'flock-test-'))
const file = join(folder, 'saved.toml')
afterAll(() => rmSync(folder, { recursive: true }))

async function readCastOutput() {
  let output = ''
  await readCastFile(file, (event: any) => (output += event.data))
  return output
}

const FORMATS = {
  flock: {
    text: '[task.a]\nrun = """\ncafé\ntwo"""\n',
    read: () => parseFlockFile(readFlockText(file).text, 'f').tasks[0].run,
  },
  manifest: {
    text: 'programs = ["a"]\nlabel = """\ncafé\ntwo"""\n',
    read: () => new AgentManifests(new Home(folder), folder).get('saved').label,
  },
  settings: { text: '{\n"editor": "café\\ntwo"\n}\n', read: () => readSettings(file).values.editor },
  cast: {
    text: '{"version":2,"width":80,"height":24}\n[0,"o","café\\ntwo"]',
    read: readCastOutput,
  },
  'version 1 cast': {
    text: '{\n  "height": 24,\n  "stdout": [\n    [0.5, "café\\n"],\n    [1, "two"]\n  ],\n  "version": 1,\n  "width": 80\n}\n',
    read: readCastOutput,
  },
}
type Format = keyof typeof FORMATS

async function saved(format: Format, change: (text: string) => string | Buffer) {
  writeFileSync(file, change(FORMATS[format].text))
  return FORMATS[format].read()
}

describe.for(Object.keys(FORMATS) as Format[])('a %s file', (format) => {
  test('reads the same as Windows saves it', async () => {
    expect(await saved(format, (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`)).toBe('café\ntwo')
  })

  // A cast holds what a program printed, in which a stray byte is no fault.
  if (format.endsWith('cast')) return
  test.for(['latin1', 'utf16le'] as const)('in %s is refused', async (encoding) => {
    await expect(saved(format, (text) => Buffer.from(text, encoding))).rejects.toThrow('Save it as UTF-8')
  })
})

test.for([
  ['flock', ' = ', '\u00a0= ', /:2: .*no-break space/],
  ['manifest', '"a"', '“a”', /:1: .*curly quote/],
  ['settings', '\n}', ',\n}', /no comma after the last entry/],
  ['cast', '24', '24,"timestamp":1700000000000', /:1: timestamp: .*not milliseconds/],
  ['cast', '{"version":2,', '{\n"version":2,', /:1: this is not JSON/],
  ['version 1 cast', '80\n}', '80', /is cut short, or is not the one JSON document/],
  ['version 1 cast', '"version": 1', '"version": "1"', /version 1, 2 or 3 was expected/],
  ['version 1 cast', '"stdout"', '"output"', /stdout: a list of \[delay, data\] frames/],
  ['version 1 cast', '[1, "two"]', '[1, "o", "two"]', /frame 2 of stdout is not \[delay, data\]/],
  ['version 1 cast', '0.5', '-0.5', /frame 1 of stdout: the time -0.5 is negative/],
  ['version 1 cast', '80', '0', /width/],
] as const)('a %s file with %j as %j is refused with the cause', async ([format, from, to, cause]) => {
  await expect(saved(format, (text) => text.replace(from, to))).rejects.toThrow(cause)
})

test.for(['cast', 'version 1 cast'] as const)('a %s file in UTF-16 is refused', async (format) => {
  const saving = saved(format, (text) => Buffer.from(`\ufeff${text}`, 'utf16le'))
  await expect(saving).rejects.toThrow('Save it as UTF-8')
})
