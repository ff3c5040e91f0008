// Local storage belongs to one origin, port included. A cookie would go to every port of this machine.
const KEY = 'flock.token'

export const storedToken = () => localStorage.getItem(KEY)

/** Trades the one-time code in the address, if there is one, for a token that outlasts reloads. */
export async function redeemCode(): Promise<void> {
  const code = new URLSearchParams(location.hash.slice(1)).get('code')
  if (!code) return
  history.replaceState(null, '', location.pathname)
  const response = await fetch('/sign-in', { method: 'POST', headers: { 'flock-code': code } })
  if (response.ok) localStorage.setItem(KEY, await response.text())
}

export function openSocket(path: string): WebSocket {
  return new WebSocket(`ws://${location.host}${path}`, ['flock', storedToken() ?? 'none'])
}
