import WebSocket from 'ws'

/** Redeems a sign-in URL as a window would. `open` connects to a WebSocket path of that host. */
export async function signIn(signInUrl: string) {
  const { origin, host, hash } = new URL(signInUrl)
  const headers = { origin, 'flock-code': hash.slice('#code='.length) }
  const token = await (await fetch(`${origin}/sign-in`, { method: 'POST', headers })).text()
  const open = (path: string) =>
    new WebSocket(`ws://${host}${path}`, ['flock', token], { origin }).on('error', () => {})
  return { token, open }
}
