export interface DirectoryMove {
  from: string
  to: string
}

/** Where an absolute path is after a directory has moved. A path outside that directory is unchanged. */
export function applyMove(path: string, { from, to }: DirectoryMove): string {
  const isInside = path.startsWith(from) && /^($|[\\/])/.test(path.slice(from.length))
  return isInside ? to + path.slice(from.length) : path
}
