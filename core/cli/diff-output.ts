import type { Command } from 'commander'
import type { Diff } from '../api/landing.ts'
import { connectHost } from './client.ts'
import { print, table } from './output.ts'

export function summarizeDiff({ files, total, edits_check, edits_tests }: Diff): string {
  const rows = files.map(({ status, path, old_path, added, removed, binary, affects }) => [
    status,
    binary ? 'binary' : `+${added} -${removed}`,
    (old_path ? `${old_path} -> ${path}` : path) + (affects ? `  (${affects})` : ''),
  ])
  if (rows.length === 0) return 'No changes.'
  return [
    table(['CHANGE', 'LINES', 'FILE'], rows, ''),
    `${total.files} ${total.files === 1 ? 'file' : 'files'}, +${total.added} -${total.removed}`,
    ...(total.files > files.length ? [`Only the first ${files.length} are listed.`] : []),
    ...(edits_check ? ['This edits its own check.'] : []),
    ...(edits_tests ? ['This edits existing tests.'] : []),
  ].join('\n')
}

export async function printDiff(command: Command, diff: Diff, stat = false, heading = ''): Promise<void> {
  if (stat) return print(command, diff, () => heading + summarizeDiff(diff))
  const client = await connectHost()
  const { run, from, to } = diff
  const files = []
  for (const file of diff.files) {
    files.push({
      ...file,
      ...(await client.call('diff.patch', { run, from, to, path: file.path, old_path: file.old_path })),
    })
  }
  client.close()
  const patches = files.map(
    ({ patch, truncated }) => patch + (truncated ? '[The rest of this patch is left out.]\n' : ''),
  )
  print(command, { ...diff, files }, () =>
    `${heading}${summarizeDiff(diff)}\n\n${patches.join('').replaceAll('\r\n', '\n')}`.trimEnd(),
  )
}
