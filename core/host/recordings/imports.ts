import { addAbortListener } from 'node:events'
import { appendFileSync, rmSync, statSync } from 'node:fs'
import { isAbsolute, join, sep } from 'node:path'
import type { Contract } from '../../api/contract.ts'
import type { Pane } from '../../api/panes.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { requireCastSize } from '../../store/cast-file.ts'
import { expandHome } from '../../store/folders.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes } from '../panes/panes.ts'

const UPLOADS_DIRECTORY = ['run', 'uploads']

type UploadPart = Contract['recording.upload']['params']['_output']

/** Serves the import of an asciicast: by its path on this machine, or as an upload from the window's. */
export function serveImports({ router, home }: Kernel, panes: Panes): void {
  const removeUploads = (...upload: string[]) =>
    rmSync(home.path(...UPLOADS_DIRECTORY, ...upload), { recursive: true, force: true })
  // Those of a host that was killed.
  removeUploads()

  async function importFile(typedPath: string, name?: string): Promise<Pane> {
    const path = expandHome(typedPath)
    if (!isAbsolute(path))
      throw new Refusal(`"${typedPath}" is not an absolute path, and does not start with ~/.`)
    return panes.require((await panes.host.call('import', { path, name })).id)
  }

  /** Gives the path of the file once it is complete. */
  function appendPart({ upload, file_name, bytes, offset, data }: UploadPart): string | undefined {
    requireCastSize(file_name, bytes)
    // The pane is named after the file.
    const path = join(home.folder(...UPLOADS_DIRECTORY, upload), file_name.replace(/[\\/:\0]|^\.+$/g, '_'))
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) !== offset)
      throw new Refusal(`The upload of ${file_name} was interrupted. Import it again.`)
    const part = Buffer.from(data, 'base64')
    appendFileSync(path, part, { mode: 0o600 })
    return offset + part.length >= bytes ? path : undefined
  }

  /** For each upload that waits for its next part, the listener for its window's disconnection. */
  const abortListeners = new Map<string, Disposable>()

  function discardUpload(upload: string): void {
    abortListeners.get(upload)?.[Symbol.dispose]()
    abortListeners.delete(upload)
    removeUploads(upload)
  }

  async function receivePart(part: UploadPart, signal: AbortSignal): Promise<Pane | null> {
    const { upload } = part
    abortListeners.get(upload)?.[Symbol.dispose]()
    try {
      const path = appendPart(part)
      if (path === undefined) {
        abortListeners.set(
          upload,
          addAbortListener(signal, () => discardUpload(upload)),
        )
        return null
      }
      return await importFile(path).finally(() => discardUpload(upload))
    } catch (error) {
      discardUpload(upload)
      // The developer knows the file by its name, and not by the path of this copy.
      throw new Refusal(messageOf(error).replaceAll(home.path(...UPLOADS_DIRECTORY, upload) + sep, ''))
    }
  }

  router.serve({
    'recording.import': ({ path, name }) => importFile(path, name),
    'recording.upload': (part, { signal }) => receivePart(part, signal),
    'recording.cancel_upload': ({ upload }) => discardUpload(upload),
  })
}
