import { useCallback, useRef, useState } from 'react'
import { MAX_PATCH_BYTES, type ChangedFile, type Diff } from '../../core/api/landing.ts'
import { messageOf } from '../../core/api/refusal.ts'
import { call } from '../host/connection.ts'
import { parsePatch } from './patch.ts'
import type { LoadedPatch } from './rows.ts'

const WHOLE_FILE = 1_000_000
const CUT = `The patch is cut here, at ${MAX_PATCH_BYTES / 2 ** 20} MB. Read the rest in your editor.`

export const patchQuestion = ({ run, from, to }: Diff, { path, old_path }: ChangedFile, context: number) => ({
  run,
  from,
  to,
  path,
  old_path,
  context,
})

/** The patches of a diff, each fetched when first needed. When a live diff moves on, the old one stays until then. */
export function usePatches(diff: Diff) {
  const [patches, setPatches] = useState<ReadonlyMap<string, LoadedPatch>>(new Map())
  const asked = useRef(new Map<string, string>())
  const need = useCallback(
    async (file: ChangedFile, whole: boolean) => {
      const question = patchQuestion(diff, file, whole ? WHOLE_FILE : 3)
      const key = JSON.stringify(question)
      if (asked.current.get(file.path) === key) return
      asked.current.set(file.path, key)
      const loaded = await call('diff.patch', question).then(
        ({ patch, truncated }) => ({ ...parsePatch(patch), note: truncated ? CUT : undefined }),
        (error) => ({ hunks: [], note: messageOf(error) }),
      )
      if (asked.current.get(file.path) === key) setPatches((known) => new Map(known).set(file.path, loaded))
    },
    [diff],
  )
  return { patches, need }
}
