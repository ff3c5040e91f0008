import { call } from './client.ts'

/** The commands that use a run's repository. */
const COMMANDS = new Set(
  'archive branch check claim commit-here diff edit merge pr runs task update'.split(' '),
)

/** If a run's repository has moved, a command in its new location tells the host where it is. */
export async function offerCurrentRepository(command: string): Promise<void> {
  if (!COMMANDS.has(command)) return
  try {
    await call('repository.locate', { directory: process.cwd() })
  } catch {
    // The current directory is deleted, or the host is older or down. The command itself reports what matters.
  }
}
