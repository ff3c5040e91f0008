import { Refusal } from '../api/refusal.ts'

export const WINDOWS = process.platform === 'win32'
export const MACOS = process.platform === 'darwin'

/** For the few commands that are built on Unix's shell and descriptors. */
export function requireUnix(command: string): void {
  if (WINDOWS) throw new Refusal(`\`${command}\` does not run on Windows itself. Run it in WSL 2.`)
}
