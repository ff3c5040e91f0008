import { createWriteStream } from 'node:fs'
import { extname, resolve } from 'node:path'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { Option, type Command } from 'commander'
import { formatBytes } from '../../api/bytes.ts'
import { count } from '../../api/count.ts'
import type { ExportFormat, Pruned, Recording, Repaired } from '../../api/recordings.ts'
import { messageOf, Refusal } from '../../api/refusal.ts'
import { DamagedDatabase } from '../../store/damage.ts'
import { expandHome } from '../../store/folders.ts'
import { Home } from '../../store/home.ts'
import { numberFrom } from '../arguments.ts'
import { call } from '../client.ts'
import { print, table, wantsJson } from '../output.ts'
import { note, withProgress } from '../progress.ts'

const DEFAULT_HITS = 1000
/** Small events are written together, which saves a system call for each. */
const WRITE_BYTES = 64 * 1024

const localTime = (at: number) => new Date(at).toLocaleString('sv')

function recordingTable(recordings: Recording[]): string {
  const remark = ({ live, recorded, gaps }: Recording) =>
    [live && 'live', !recorded && 'off', gaps.length > 0 && `gaps: ${gaps.length}`].filter(Boolean).join(', ')
  return table(
    ['PANE', 'NAME', 'RUN', 'STARTED', 'OUTPUT', 'STORED', ''],
    recordings.map((one) => [
      one.id,
      one.name,
      one.run,
      localTime(one.started_at),
      formatBytes(one.output_bytes),
      formatBytes(one.stored_bytes),
      remark(one),
    ]),
    'No recordings. Every pane is recorded from its start.',
  )
}

function describeRepaired({ set_aside, index_rebuilt }: Repaired): string {
  const lines = [
    set_aside && `recordings.db was damaged. It is now ${set_aside}, and a new one holds what could be read.`,
    index_rebuilt && 'search.db was damaged, and has been rebuilt.',
  ]
  return lines.filter(Boolean).join('\n') || 'recordings.db and search.db are intact.'
}

function describePruned({ dry_run, recordings, stored_bytes }: Pruned): string {
  if (recordings.length === 0) return 'Nothing to prune.'
  const rows = recordings.map((one) => [one.id, one.name, formatBytes(one.stored_bytes)])
  return `${table(['PANE', 'NAME', 'STORED'], rows, '')}\n${dry_run ? 'Would delete' : 'Deleted'} ${formatBytes(stored_bytes)}.`
}

function* inBlocks(pieces: Iterable<string | Uint8Array>): Generator<Buffer> {
  const block: Buffer[] = []
  let bytes = 0
  for (const piece of pieces) {
    block.push(Buffer.from(piece))
    if ((bytes += piece.length) < WRITE_BYTES) continue
    yield Buffer.concat(block.splice(0))
    bytes = 0
  }
  yield Buffer.concat(block)
}

interface ExportOptions {
  output?: string
  format?: ExportFormat
  redact: boolean
}

async function exportPane(name: string, { output, format, redact }: ExportOptions, command: Command) {
  const pane = await call('recording.flush', { pane: name })
  const { RecordingReader } = await import('../../recording/reader.ts')
  const { exportRecording } = await import('../../recording/export.ts')
  format ??= extname(output ?? '') === '.txt' ? 'text' : 'v3'
  const { pieces, masked } = await withProgress(
    command,
    `Reading ${name}`,
    exportRecording(new RecordingReader(new Home()), pane, { format, redact }),
  )
  const blocks = inBlocks(pieces)
  if (masked > 0) note(`Masked ${count(masked, 'credential')}. --no-redact gives the exact output.`)
  if (output !== undefined && output !== '-') {
    const writing = pipeline(Readable.from(blocks), createWriteStream(output, { mode: 0o600 }))
    await withProgress(command, `Writing ${output}`, writing).catch((error: unknown) => {
      if (error instanceof Refusal) throw error
      throw new Refusal(`Cannot write ${output}: ${messageOf(error)}`)
    })
    print(command, { pane: pane.id, file: resolve(output), format, masked })
  } else if (wantsJson(command)) {
    print(command, { pane: pane.id, format, masked, text: Buffer.concat([...blocks]).toString() })
  } else {
    await pipeline(Readable.from(blocks), process.stdout, { end: false })
  }
}

/** An export reads recordings.db in this process, so the host has to be told of damage. */
async function exportOrRepair(name: string, options: ExportOptions, command: Command) {
  try {
    await exportPane(name, options, command)
  } catch (error) {
    if (!(error instanceof DamagedDatabase)) throw error
    const repaired = await call('recording.repair', {}).catch(() => undefined)
    if (!repaired?.set_aside) throw error
    throw new Refusal(`${describeRepaired(repaired)} Export again for what is left of this recording.`)
  }
}

interface PruneOptions {
  olderThan?: string
  run?: string
  pane?: string
  dryRun?: boolean
}

async function prune({ olderThan, dryRun, ...filter }: PruneOptions, command: Command) {
  if (olderThan === undefined && Object.keys(filter).length === 0) {
    command.error('error: say what to prune, with --older-than, --run or --pane')
  }
  const { Duration } = await import('../../api/duration.ts')
  const { data: older_than_ms, error } = Duration.optional().safeParse(olderThan)
  if (error) command.error(`error: ${error.issues[0]?.message}`)
  const pruning = call('recording.prune', { ...filter, older_than_ms, dry_run: dryRun })
  const pruned = await withProgress(command, 'Pruning', pruning)
  print(command, pruned, describePruned)
  if (pruned.erasure_pending)
    note(`Its bytes are still on the disk: ${pruned.erasure_pending}. Flock tries again by itself.`)
}

async function search(words: string[], options: { pane?: string; limit: number }, command: Command) {
  const { hits, more, indexing } = await call('recording.search', { ...options, text: words.join(' ') })
  const rows = hits.map(({ pane, name, at, text }) => [pane, name, localTime(at), text])
  const printed = hits.map(({ source: _source, ...hit }) => hit)
  print(command, printed, () => table(['PANE', 'NAME', 'WHEN', 'TEXT'], rows, 'Nothing found.'))
  if (more) note(`These are the latest ${hits.length}. --limit gives more.`)
  if (indexing) note('The latest output could not be indexed, so some hits may be missing. Is the disk full?')
}

export function addRecordingCommands(program: Command): void {
  program
    .command('search')
    .description('find text in what every pane has shown, latest first')
    .argument('<text...>', 'plain text, with no operators')
    .option('--pane <pane>', 'search this pane only')
    .option('--limit <n>', 'the most hits to give', numberFrom(1), DEFAULT_HITS)
    // Text such as --force is worth searching for.
    .allowUnknownOption()
    .action(search)

  const recording = program
    .command('recording')
    .description('list, export, import, prune and repair recordings')

  recording
    .command('list')
    .description('list the recordings with their sizes')
    .action(async (_, command: Command) => {
      const { recordings, paused } = await call('recording.list', {})
      print(command, recordings, recordingTable)
      if (paused) note(`Recording has paused: ${paused}.`)
    })

  recording
    .command('export <pane>')
    .description('write a recording as an asciicast or as text, with credentials masked')
    .option('-o, --output <file>', 'write to a file, and not to stdout')
    .addOption(
      new Option(
        '--format <format>',
        'v3 by default, or text for a .txt file; raw is the bytes alone',
      ).choices(['v3', 'v2', 'text', 'raw']),
    )
    .option('--no-redact', 'give the exact output, credentials included')
    .action(exportOrRepair)

  recording
    .command('import <file>')
    .description('read an asciicast of version 1, 2 or 3 in as a past pane')
    .option('--name <name>', "the pane's name; that of the file by default")
    .action(async (file: string, options: { name?: string }, command: Command) =>
      print(
        command,
        await withProgress(
          command,
          `Importing ${file}`,
          call('recording.import', { ...options, path: resolve(expandHome(file)) }),
        ),
        ({ id }) => id,
      ),
    )

  recording
    .command('prune')
    .description('delete the recorded output that matches every filter given')
    .option('--older-than <age>', 'output older than this, such as 30d')
    .option('--run <run>', 'the panes of one run')
    .option('--pane <pane>', 'one pane')
    .option('--dry-run', 'say what would go, and delete nothing')
    .action(prune)

  recording
    .command('repair')
    .description('check recordings.db and search.db, and replace one that is damaged')
    .action(async (_, command: Command) =>
      print(command, await withProgress(command, 'Checking', call('recording.repair', {})), describeRepaired),
    )

  for (const [word, recorded] of [
    ['off', false],
    ['on', true],
  ] as const) {
    recording
      .command(`${word} <pane>`)
      .description(`turn a pane's recording ${word}`)
      .action(async (pane: string, _, command: Command) =>
        print(command, await call('recording.switch', { pane, recorded })),
      )
  }
}
