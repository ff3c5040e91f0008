import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { networkInterfaces } from 'node:os'
import { join } from 'node:path'
import { expect } from 'vitest'
import WebSocket from 'ws'
import { ROOT } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

function signIn(url: string, origin = new URL(url).origin) {
  const headers = { origin, 'flock-code': new URL(url).hash.slice('#code='.length) }
  return fetch(new URL('/sign-in', url), { method: 'POST', headers })
}

const tokenOf = async (url: string) => (await signIn(url)).text()

function opens(address: string, protocols: string[], headers: Record<string, string>) {
  return new Promise((resolve) => {
    const socket = new WebSocket(`ws://${address}`, protocols, { headers })
    socket.on('error', () => resolve(false)).on('open', () => (resolve(true), socket.close()))
  })
}

/** Sends a request as it is written, which `fetch` would tidy, and gives the status of the answer. */
async function statusOf(url: URL, line: string, ...headers: string[]) {
  const socket = connect(Number(url.port), url.hostname).setEncoding('latin1')
  socket.write([`${line} HTTP/1.1`, ...headers, 'Connection: close', '', ''].join('\r\n'))
  return Number((await socket.toArray()).join('').split(' ')[1])
}

test('a sign-in URL works once, from its own page, and for half an hour', async ({ box }) => {
  const url = await box.serve('--require', join(ROOT, 'test/support/jumping-clock.cjs'))
  expect((await signIn(url, 'http://127.0.0.1:1')).status).toBe(403)
  expect((await signIn(url.replace(/#.*/, ''))).status).toBe(403)
  expect((await signIn(url)).status).toBe(200)
  expect((await signIn(url)).status).toBe(403)

  box.env.BROWSER = 'true'
  const unused = (await box.json('--browser')).url
  process.kill((await box.json('status')).host_pid, 'SIGUSR2')
  const fresh = (await box.json('--browser')).url
  expect([(await signIn(unused)).status, (await signIn(fresh)).status]).toEqual([403, 200])
})

test('the API and a terminal each want the token, and the exact Origin and Host', async ({ box }) => {
  const url = await box.serve()
  const { origin, host, port, hash } = new URL(url)
  const answer = await signIn(url)
  expect(answer.headers.get('set-cookie')).toBeNull()
  const token = await answer.text()
  const pane = await box.json('pane', 'start', '--', 'cat')

  for (const address of [`${host}/api`, `${host}/terminal/${pane.id}`]) {
    expect(await opens(address, ['flock', token], { origin })).toBe(true)
    for (const protocols of [[], ['flock'], [token], ['flock', 'wrong'], ['flock', hash.slice(6)]]) {
      expect(await opens(`${address}?token=${token}`, protocols, { origin, cookie: token })).toBe(false)
    }
    for (const headers of [
      {},
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1' },
      { origin: `${origin}.example.com` },
      { origin, host: 'example.com' },
      // A name that an attacker's DNS points at this machine agrees with itself.
      { origin: `http://example.com:${port}`, host: `example.com:${port}` },
    ]) {
      expect(await opens(address, ['flock', token], headers), JSON.stringify(headers)).toBe(false)
    }
  }
})

test('pages are served to its own Host and from their own folder, and no request ends the host', async ({
  box,
}) => {
  const url = new URL(await box.serve())
  const host = `Host: ${url.host}`
  expect(await statusOf(url, 'GET /', `Host: example.com:${url.port}`)).toBe(403)
  for (const path of [
    '/../main/flk.cjs',
    '/%2e%2e/main/flk.cjs',
    '/..%2fmain/flk.cjs',
    '//etc/passwd',
    '/%00',
    '/%',
  ]) {
    expect(await statusOf(url, `GET ${path}`, host), path).toBe(404)
  }
  for (const range of ['5-2', '-', 'x', '0-99999999999999999999']) {
    expect(await statusOf(url, 'GET /', host, `Range: bytes=${range}`), range).toBe(200)
  }
  expect(await statusOf(url, `GET /${'x'.repeat(5000)}`, host)).toBe(404)
  expect(await statusOf(url, 'GET /', host)).toBe(200)
})

test('it listens on 127.0.0.1 and on no other address of this machine', async ({ box }) => {
  const { port } = new URL(await box.serve())
  const own = Object.values(networkInterfaces()).flat()
  const loopback = [...own.filter(({ internal }) => internal).map(({ address }) => address), '127.0.0.2']
  for (const address of loopback.filter((one) => one !== '127.0.0.1')) {
    const socket = connect({ port: Number(port), host: address, signal: AbortSignal.timeout(5000) })
    await expect(once(socket, 'connect'), address).rejects.toThrow()
  }
})

test('tokens outlive a host, unless something else has taken its port and may have been offered them', async ({
  box,
}) => {
  const url = await box.serve()
  const token = await tokenOf(url)
  const admitted = async () => {
    const { host, origin } = new URL(await box.serve())
    return opens(`${host}/api`, ['flock', token], { origin })
  }
  await box.kill()
  expect(await admitted()).toBe(true)

  await box.kill()
  const other = createServer().listen(Number(new URL(url).port), '127.0.0.1')
  await once(other, 'listening')
  expect(await admitted().finally(() => other.close())).toBe(false)
})
