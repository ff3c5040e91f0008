import { statfsSync } from 'node:fs'

const MB = 1024 * 1024
/** Recording leaves this much free for the work itself, or a twentieth of a small disk. */
const DISK_FLOOR_BYTES = 512 * MB

/** The free space of a folder's disk, and the floor under which recording pauses. */
export function diskSpace(folder: string): { free_mb: number; floor_mb: number } {
  const { bavail, blocks, bsize } = statfsSync(folder)
  const chosen = Number.parseFloat(process.env.FLOCK_DISK_FLOOR_MB ?? '')
  const floor_mb = chosen >= 0 ? chosen : Math.min(DISK_FLOOR_BYTES, (blocks * bsize) / 20) / MB
  return { free_mb: (bavail * bsize) / MB, floor_mb }
}
