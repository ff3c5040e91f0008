import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import envPaths from 'env-paths'

/** Electron may create `Application Support/Flock` by itself, so only these entries show that Flock has used it. */
const DATA_ENTRIES = ['journal.db', 'recordings.db', 'settings.json', 'agents']

/** The default of version 0.1.0 on macOS. Its space breaks node-gyp and Makefiles in a worktree. */
export const getLegacyDataDirectory = () => join(homedir(), 'Library', 'Application Support', 'flock')

export function getDefaultDataDirectory(platform = process.platform): string {
  if (platform !== 'darwin') return envPaths('flock', { suffix: '' }).data
  // Existing data is not moved: running panes, git and the agents' transcripts all refer to it by path.
  // Once the new directory has a journal it stays the default, even if version 0.1.0 runs again and fills the legacy one.
  const directory = join(homedir(), '.flock')
  if (existsSync(join(directory, 'journal.db'))) return directory
  const legacyDirectory = getLegacyDataDirectory()
  const hasLegacyData = DATA_ENTRIES.some((name) => existsSync(join(legacyDirectory, name)))
  return hasLegacyData ? legacyDirectory : directory
}

export const dataFolder = () => resolve(process.env.FLOCK_HOME || getDefaultDataDirectory())
