import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { readFiles, type Checkout, type Files } from '../checkout.ts'
import type { Oracle } from '../oracle/oracle.ts'
import type { Edit } from '../steps.ts'

/** New content by path. Undefined deletes the file. */
export type Changes = Record<string, string | undefined>

/** Each file that is written holds a token of its own, by which the oracle follows it. */
export function applyEdit(oracle: Oracle, { directory }: Checkout, edit: Edit): Changes {
  const changes = planEdit(edit, readFiles(directory), () => oracle.files.createToken())
  for (const [name, content] of Object.entries(changes)) {
    const path = join(directory, name)
    mkdirSync(dirname(path), { recursive: true })
    if (content === undefined) rmSync(path)
    else writeFileSync(path, content)
  }
  return changes
}

function planEdit(edit: Edit, files: Files, createToken: () => string): Changes {
  const token = createToken()
  switch (edit) {
    case 'addNote':
      return { [`notes/${token}.txt`]: `${token}\n` }
    case 'writeShared':
      return { 'shared.txt': `${token}\n` }
    case 'writeDraft':
      return { 'draft.txt': `${token}\n` }
    case 'addMigration':
      return { [`migrations/${token}.txt`]: `${getNextMigrationNumber(files)} ${token}\n` }
    case 'deleteLibrary':
      return 'library.txt' in files ? { 'library.txt': undefined } : {}
    case 'addIgnored':
      return { [`local/${token}.log`]: `${token}\n` }
    case 'writeSettings':
      return { 'local/settings.txt': `${token}\n` }
    case 'repair':
      return { [`notes/${token}.txt`]: `${token}\n`, ...planRepair(files, createToken) }
  }
}

function listMigrations(files: Files): [path: string, number: number][] {
  const paths = Object.keys(files).filter((path) => path.startsWith('migrations/'))
  return paths.toSorted().map((path) => [path, Number(/^\d+/m.exec(files[path] ?? '')?.[0])])
}

function getNextMigrationNumber(files: Files): number {
  return Math.max(...listMigrations(files).map(([, number]) => number)) + 1
}

function planRepair(files: Files, createToken: () => string): Changes {
  const changes: Changes = {}
  if (!('library.txt' in files)) changes['library.txt'] = `${createToken()}\n`
  for (const [path, content] of Object.entries(files)) {
    if (content.includes('<<<<<<<')) changes[path] = `${createToken()}\n`
  }
  const usedNumbers = new Set<number>()
  let nextNumber = getNextMigrationNumber(files)
  for (const [path, number] of listMigrations(files)) {
    if (usedNumbers.has(number) || path in changes) changes[path] = `${nextNumber++} ${createToken()}\n`
    usedNumbers.add(number)
  }
  return changes
}
