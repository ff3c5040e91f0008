import type { ChangedFile } from '../api/landing.ts'
import type { Evidence, LineLocation } from '../api/speech.ts'
import { changedFiles, filePatch } from './diff.ts'
import type { Git } from './git.ts'

type FileLine = Omit<LineLocation, 'side'>
type Version = Pick<Evidence, 'base' | 'digest'>

interface Hunk {
  /** The first old line that the hunk replaces or, for an insertion, precedes. */
  oldStart: number
  oldCount: number
  newCount: number
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/

function parseHunks(patch: string): Hunk[] {
  return patch.split('\n').flatMap((line) => {
    const [, start, oldCount = '1', newCount = '1'] = HUNK_HEADER.exec(line) ?? []
    if (start === undefined) return []
    const oldStart = Number(start) + (oldCount === '0' ? 1 : 0)
    return { oldStart, oldCount: Number(oldCount), newCount: Number(newCount) }
  })
}

/** Follows lines from one tree to another through git's own diff. Each diff is read once. */
export class LineMapper {
  readonly #git: Git
  readonly #files = new Map<string, Promise<ChangedFile[]>>()
  readonly #patches = new Map<string, Promise<{ hunks: Hunk[]; truncated: boolean }>>()

  constructor(git: Git) {
    this.#git = git
  }

  /** Where a line of the diff of `from` is in the diff of `to`. Null if it changed, is gone, or is no longer removed. */
  async mapLocation(
    { path, line, side }: LineLocation,
    from: Version,
    to: Version,
  ): Promise<LineLocation | null> {
    if (side === 'new') {
      const mapped = await this.#mapLine({ path, line }, from.digest, to.digest)
      return mapped ? { ...mapped, side } : null
    }
    const files = await this.#listFiles(from.base, from.digest)
    const basePath = files.find((file) => file.path === path)?.old_path ?? path
    const inBase = await this.#mapLine({ path: basePath, line }, from.base, to.base)
    if (!inBase || (await this.#mapLine(inBase, to.base, to.digest))) return null
    const file = await this.#findFile(inBase.path, to.base, to.digest)
    return file && !file.binary ? { path: file.path, line: inBase.line, side } : null
  }

  async #mapLine({ path, line }: FileLine, from: string, to: string): Promise<FileLine | undefined> {
    const file = await this.#findFile(path, from, to)
    if (!file) return { path, line }
    if (file.status === 'deleted' || file.binary) return undefined
    const { hunks, truncated } = await this.#readHunks(file, from, to)
    let offset = 0
    for (const { oldStart, oldCount, newCount } of hunks) {
      if (line < oldStart) return { path: file.path, line: line + offset }
      if (line < oldStart + oldCount) return undefined
      offset += newCount - oldCount
    }
    // A truncated patch does not say what became of the lines after its last hunk.
    return truncated ? undefined : { path: file.path, line: line + offset }
  }

  async #findFile(oldPath: string, from: string, to: string): Promise<ChangedFile | undefined> {
    return (await this.#listFiles(from, to)).find(({ path, old_path = path }) => old_path === oldPath)
  }

  #listFiles(from: string, to: string): Promise<ChangedFile[]> {
    return this.#files.getOrInsertComputed(`${from} ${to}`, () => changedFiles(this.#git, from, to))
  }

  #readHunks({ path, old_path }: ChangedFile, from: string, to: string) {
    return this.#patches.getOrInsertComputed(`${from} ${to} ${path}`, async () => {
      const { patch, truncated } = await filePatch(this.#git, { from, to, path, old_path, context: 0 })
      return { hunks: parseHunks(patch), truncated }
    })
  }
}
