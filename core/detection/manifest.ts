import { z } from 'zod'
import { parseBounded } from '../api/bounded-json.ts'
import { Launch } from '../api/launch.ts'
import { describeIssues } from '../api/method.ts'
import { Refusal } from '../api/refusal.ts'
import { parseToml, plainLines } from '../api/toml.ts'
import { Rules } from './rules.ts'

const ManifestFile = z.strictObject({
  /** The name that a person reads. */
  label: z.string().min(1),
  /** The names of its programs, by which it is recognised in the foreground of a pane. */
  programs: z
    .array(z.string().regex(/^[^/]+$/, 'give the name of a program, and put its folder on the PATH'))
    .min(1),
  detect: Rules.prefault({}),
  launch: Launch.optional(),
})

/** All that Flock knows of one agent. Its name is that of its file. */
export type Manifest = z.infer<typeof ManifestFile> & { name: string }

export function parseManifest(name: string, text: string, file: string): Manifest {
  const parsed = parseBounded(ManifestFile, parseToml(plainLines(text), file))
  if (!parsed.success) throw new Refusal(`${file}: ${describeIssues(parsed.error)}`)
  return { ...parsed.data, name }
}
