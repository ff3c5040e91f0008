export interface RemoteRepository {
  /** Undefined for a local path, and for a URL whose path is not OWNER/NAME. */
  host?: string
  owner: string
  name: string
  /** The host may then be an alias from the ssh config. */
  isSsh: boolean
}

/** As in git, a colon before any slash means ssh, unless it follows a drive letter. */
const SCP_SYNTAX = /^(?![a-z]:[\\/])([^/:]+):(?!\/\/)\/?(.+)$/i

export function parseRemoteUrl(text: string): RemoteRepository | undefined {
  const url = URL.parse(text.replace(SCP_SYNTAX, 'ssh://$1/$2'))
  const segments = (url?.pathname ?? text).split(/[\\/]/).filter(Boolean)
  const [owner, name] = segments.slice(-2)
  if (!owner || !name) return undefined
  return {
    host: (segments.length === 2 && url?.hostname.toLowerCase()) || undefined,
    owner,
    name: name.replace(/\.git$/, ''),
    isSsh: url?.protocol.includes('ssh') ?? false,
  }
}
