import { dirname, parse } from 'node:path'
import { PaneName } from '../api/panes.ts'
import { Refusal } from '../api/refusal.ts'
import { checkCast, chunkCast } from '../recording/import.ts'
import { StagedChunks } from '../recording/staged-chunks.ts'
import type { RecordingWriter } from '../recording/writer.ts'
import { shrink, unlessDiskFails } from '../store/database.ts'
import type { Home } from '../store/home.ts'
import type { PaneHost } from './pane-host.ts'
import type { PaneRows } from './pane-rows.ts'
import { newMark } from './system.ts'

/** As `nameFor`, but a pane that has exited keeps its name too while it is open, since it can be read and restarted. */
function chooseName(rows: PaneRows, id: string, requestedName: string, isExact: boolean): string {
  const isOpen = rows.recent(Infinity).some(({ name }) => name === requestedName)
  if (rows.nameFor(id, requestedName, isExact) === requestedName && !isOpen) return requestedName
  if (isExact) throw new Refusal(`A pane named "${requestedName}" is still open. Choose another name.`)
  let number = 2
  while (rows.get(`${requestedName}-${number}`)) number += 1
  return `${requestedName}-${number}`
}

/** Stores an asciicast as a pane that has exited and been closed, in one transaction, and gives its id. */
export async function importCast(
  home: Home,
  panes: PaneHost,
  recordings: RecordingWriter,
  { path, name }: { path: string; name?: string },
): Promise<string> {
  const cast = await checkCast(path, Date.now())
  recordings.requireRoom()
  const requestedName = name ?? PaneName.catch('imported').parse(parse(path).name)
  const identify = () => {
    const id = panes.rows.newId(requestedName)
    return { id, name: chooseName(panes.rows, id, requestedName, name !== undefined) }
  }
  // A name that is in use is refused before the work. Other panes may take the id meanwhile.
  identify()
  using chunks = new StagedChunks(home)
  await chunkCast(cast, (events) => {
    recordings.requireRoom()
    chunks.add(events)
  })
  const started = {
    ...identify(),
    purpose: 'command' as const,
    command: cast.command ? [cast.command] : [],
    cwd: dirname(path),
    roles: [],
    pid: 0,
    mark: newMark(),
    size: cast.size,
    started_at: cast.started_at,
    exited_at: cast.ended_at,
    exit_code: cast.exit_code,
    interrupted: false,
    closed: true,
    imported: true,
  }
  const exited = { ...started, state: 'exited' as const, state_since: cast.ended_at }
  // The timeline draws a lane from its first state to its exit.
  recordings.commitImport([{ ...started, state: 'unknown', state_since: cast.started_at }, exited], chunks)
  panes.save(exited)
  unlessDiskFails(() => shrink(recordings.database))
  return exited.id
}
