import { CircleDot, CircleSlash, Download, FileText, Trash2 } from 'lucide-react'
import { formatBytes } from '../../core/api/bytes.ts'
import type { Contract } from '../../core/api/contract.ts'
import { count } from '../../core/api/count.ts'
import { listed } from '../../core/api/listed.ts'
import type { Params } from '../../core/api/method.ts'
import { call } from '../host/connection.ts'
import { confirm } from '../ui/dialog.tsx'
import type { MenuItem } from '../ui/menu.tsx'
import { toast } from '../ui/toasts.tsx'

/** Long enough for the browser to have read the file. */
const DOWNLOAD_MS = 60_000

type Named = { id: string; name: string }

async function save({ id, name }: Named, format: 'v3' | 'text'): Promise<void> {
  const { text, masked } = await call('recording.export', { pane: id, format })
  const href = URL.createObjectURL(new Blob([text]))
  Object.assign(document.createElement('a'), {
    href,
    download: `${name}.${format === 'v3' ? 'cast' : 'txt'}`,
  }).click()
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS)
  if (masked > 0) toast(`Masked ${count(masked, 'credential')} in the export.`)
}

export const exportItems = (pane: Named): MenuItem[] => [
  { label: 'Export as asciicast', icon: Download, run: () => save(pane, 'v3') },
  { label: 'Export as text', icon: FileText, run: () => save(pane, 'text') },
]

export const switchItem = (pane: string, recorded: boolean): MenuItem => ({
  label: recorded ? 'Stop recording' : 'Start recording',
  icon: recorded ? CircleSlash : CircleDot,
  run: () => call('recording.switch', { pane, recorded: !recorded }),
})

/** Shows what a dry run would delete, and deletes it if the developer agrees. */
export async function prune(filter: Params<Contract['recording.prune']>): Promise<void> {
  const { recordings, stored_bytes } = await call('recording.prune', { ...filter, dry_run: true })
  if (recordings.length === 0) return toast('There is nothing like that to delete.')
  const names = recordings.map(({ name }) => name)
  const agreed = await confirm({
    title: `Delete ${formatBytes(stored_bytes)} of recordings?`,
    body: `This output of ${listed(names, 5)} is then erased from the disk, also where tasks and claims quote it. Their states and verdicts stay.`,
    action: 'Delete',
    danger: true,
  })
  if (!agreed) return
  const pruned = await call('recording.prune', filter)
  const pending = pruned.erasure_pending ? ` Its bytes are still on the disk: ${pruned.erasure_pending}.` : ''
  toast(`Deleted ${formatBytes(pruned.stored_bytes)}.${pending}`)
}

export const deleteItem = (label: string, run: () => unknown): MenuItem => ({
  label,
  icon: Trash2,
  danger: true,
  run,
})
