import { FileUp } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import type { Pane } from '../../core/api/panes.ts'
import { Refusal } from '../../core/api/refusal.ts'
import { call } from '../host/connection.ts'
import { useMachine } from '../host/machine.ts'
import { replayMoment, returnToLive } from '../timeline/replay.ts'
import { Button } from '../ui/button.tsx'
import { Field, openDialog } from '../ui/dialog.tsx'
import { FormDialog } from '../ui/form-dialog.tsx'
import { useDraftField } from '../ui/form-drafts.ts'
import sheet from '../ui/sheet.module.css'
import { toast } from '../ui/toasts.tsx'

const DRAFT_KEY = 'import'

/** Well under `MAX_REQUEST_BYTES` as base64, and small enough not to hold up the window's other calls. */
const UPLOAD_PART_BYTES = 1024 * 1024

/** The host may be on another machine, and a browser tells no path, so a chosen file is sent whole. Undefined once `signal` aborts. */
async function uploadCast(
  file: File,
  signal: AbortSignal,
  onProgress: (share: number) => void,
): Promise<Pane | undefined> {
  const upload = crypto.randomUUID()
  try {
    for (let offset = 0; ; offset += UPLOAD_PART_BYTES) {
      const part = await file.slice(offset, offset + UPLOAD_PART_BYTES).arrayBuffer()
      signal.throwIfAborted()
      const data = new Uint8Array(part).toBase64()
      const pane = await call('recording.upload', {
        upload,
        file_name: file.name,
        bytes: file.size,
        offset,
        data,
      })
      if (pane) return pane
      onProgress((offset + part.byteLength) / file.size)
    }
  } catch (error) {
    // A host that cannot be reached deletes the parts by itself.
    await call('recording.cancel_upload', { upload }).catch(() => {})
    if (signal.aborted) return undefined
    throw error
  }
}

function ImportDialog() {
  const machine = useMachine().name
  const chooser = useRef<HTMLInputElement>(null)
  const [file, setFile] = useState<File>()
  const [path, setPath] = useDraftField<string>(DRAFT_KEY, 'path', '')
  const [sentShare, setSentShare] = useState<number>()
  const cancellation = useRef<AbortController>(undefined)
  useEffect(() => () => cancellation.current?.abort(), [])

  async function importCast(): Promise<void> {
    if (!file && !path.trim()) throw new Refusal('Choose a file, or type its path.')
    const { signal } = (cancellation.current = new AbortController())
    const pane = file
      ? await uploadCast(file, signal, setSentShare).finally(() => setSentShare(undefined))
      : await call('recording.import', { path: path.trim() })
    if (!pane) return
    // The host finishes an import whose dialog has been closed, but the window has moved on.
    if (signal.aborted) toast(`Imported ${pane.name}.`)
    else replayMoment(pane.exited_at ?? 0, { pane: pane.id })
  }

  return (
    <FormDialog
      title="Import an asciicast"
      draftKey={DRAFT_KEY}
      action="Import"
      size="small"
      submit={importCast}
    >
      <div className={sheet.row}>
        <Button icon={FileUp} onClick={() => chooser.current?.click()}>
          Choose a file…
        </Button>
        <output className={`${sheet.grow} truncate`}>
          {file?.name}
          {sentShare !== undefined && `, ${Math.floor(sentShare * 100)}% sent`}
        </output>
        <input
          ref={chooser}
          type="file"
          hidden
          onChange={({ target }) => {
            setFile(target.files?.[0])
            setPath('')
            // Choosing the same file again, after it was corrected, must count as a change.
            target.value = ''
          }}
        />
      </div>
      <Field label={machine ? `Or a path on ${machine}` : 'Or a path'} hint="Version 1, 2 or 3.">
        <input
          value={path}
          placeholder="~/demo.cast"
          autoComplete="off"
          spellCheck={false}
          onChange={({ target }) => {
            setPath(target.value)
            setFile(undefined)
          }}
        />
      </Field>
    </FormDialog>
  )
}

export function openImportDialog(): void {
  returnToLive()
  openDialog(<ImportDialog />)
}
