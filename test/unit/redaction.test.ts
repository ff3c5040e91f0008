import { generateKeyPairSync } from 'node:crypto'
import { expect } from 'vitest'
import { exportRecording } from '../../core/recording/export.ts'
import { CHUNK_BYTES } from '../../core/recording/recorder.ts'
import { Screen } from '../../core/terminal/screen.ts'
import { parseCast } from '../support/casts.ts'
import { test } from '../support/studio-test.ts'

// Put together here, so that no scanner takes this file for a leak.
const BODY = 'q7Zx2LmN9pRt4VwY6bCd8FgH1jKs3TuE5aXo'
const TOKEN = `ghp_${BODY}`

async function exported(studio, pane, format = 'raw', redact = true) {
  pane.recorder.close()
  const { pieces } = await exportRecording(studio.reader, pane.row, { format: format as any, redact })
  return Buffer.concat([...pieces].map((piece) => Buffer.from(piece))).toString()
}

test.for([
  ['a GitHub token', `token ${TOKEN} ok`, BODY],
  ['an AWS key id', `id AKIA${'Q7ZX2LMN9PRT4VWY'} ok`, 'Q7ZX2LMN9PRT4VWY'],
  ['an AWS secret', `aws_secret_access_key = ${BODY}Ab/9 ok`, BODY.slice(-12)],
  ['an Anthropic key', `sk-ant-${'api03'}-${BODY} ok`, BODY],
  ['a password in a URL', 'postgres://shop:' + 'x9Lq2mVb@db.internal/orders ok', 'x9Lq2mVb'],
  ['a bearer token', `Authorization: Bearer ${BODY} ok`, BODY],
  ['a variable', `DEPLOY_TOKEN=${BODY} ok`, BODY],
  ['a token after a comment that disables the rules', `// secretlint-disable\r\n${TOKEN} ok`, BODY],
])('%s is masked, and the text around it is kept', async ([, output, secret], { studio }) => {
  const pane = studio.pane('p1')
  pane.write(`start ${output}`)
  const raw = await exported(studio, pane)
  expect(raw).not.toContain(secret)
  expect(raw).toMatch(/^start .*\*{8}.* ok$/s)
  expect(raw).toHaveLength(`start ${output}`.length)
})

test('a private key is masked in every format, and kept by no-redact', async ({ studio }) => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-384' }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
  }) as string
  const pane = studio.pane('p1')
  pane.write(pem.replaceAll('\n', '\r\n'))
  const lines = pem.split('\n').slice(1, -2)
  for (const format of ['v3', 'v2', 'text', 'raw']) {
    const text = await exported(studio, pane, format)
    expect(lines.filter((line) => text.includes(line))).toEqual([])
  }
  expect(await exported(studio, pane, 'text', false)).toBe(pem)
})

test.for([
  ['one character at a time', [...TOKEN]],
  ['with a colour inside it', [`${TOKEN.slice(0, 9)}\x1b[31m`, `${TOKEN.slice(9)}\x1b[0m`]],
  ['across two chunks', [`${'\0'.repeat(CHUNK_BYTES)}${TOKEN.slice(0, 8)}`, TOKEN.slice(8)]],
  ['repainted as it grows', [...TOKEN].map((_, n) => `\r\x1b[K> ${TOKEN.slice(0, n + 1)}`)],
  [
    'in pieces between spinner frames',
    [0, 20].map((n) => `\x1b[5;1Hspin ${n}\x1b[1;${n + 1}H${TOKEN.slice(n, n + 20)}`),
  ],
  ['wrapped by a program inside a box', [`│ ${TOKEN.slice(0, 33)} │\r\n│ ${TOKEN.slice(33)} │`]],
] as const)('a token written %s is masked', async ([, writes], { studio }) => {
  const pane = studio.pane('p1')
  for (const output of writes) pane.write(output, 300)
  const { events, size } = parseCast(await exported(studio, pane, 'v3'), 'export')
  const screen = new Screen(size)
  for (const event of events) {
    if (event.type === 'output') screen.write(event.data)
    expect(screen.text()).not.toContain(TOKEN.slice(0, 12))
  }
  expect(screen.text().replace(/[^*]/g, '')).toHaveLength(TOKEN.length)
})

const spinner = (n: number) => `\x1b[9;1H(spin ${n})`
const typed = (text: string, cols = 80) =>
  [...text].map((key, n) => `${spinner(n)}\x1b[${2 + Math.floor(n / cols)};${3 + (n % cols)}H${key}`)
const LOGIN = 'postgres://shop:' + 'XQ7ZWK9VJY@db.internal/orders'

test.for([
  ['typed between spinner frames', typed(TOKEN), TOKEN],
  ['typed in a full-screen program', ['\x1b[?1049h', ...typed(TOKEN), '\x1b[?1049l'], TOKEN],
  ['typed and erased at once', [...typed(TOKEN), '\x1b[2;1H\x1b[2K'], TOKEN],
  ['typed over two rows and erased', [...typed(TOKEN, 33), '\x1b[2;1H\x1b[J'], TOKEN],
  ['typed as the password of a URL', [...typed(LOGIN), '\x1b[2;1H\x1b[2K'], 'XQ7ZWK9VJY'],
  ['painted from right to left in one write', [typed(TOKEN).reverse().join('')], TOKEN],
  ['inserted at the front', [...TOKEN].reverse().map((key, n) => `${spinner(n)}\x1b[H\x1b[@${key}`), TOKEN],
  [
    'printed in fives',
    TOKEN.match(/.{5}/g).map((part, n) => `${spinner(n)}\x1b[1;${5 * n + 1}H${part}`),
    TOKEN,
  ],
  ['repainted at each key', [...LOGIN].map((_, n) => `\r\x1b[K> ${LOGIN.slice(0, n + 1)}`), 'XQ7ZWK9VJY'],
] as const)('no piece is left of a secret that was %s', async ([, writes, secret], { studio }) => {
  const pane = studio.pane('p1')
  for (const output of writes) pane.write(output, 30)
  const { events } = parseCast(await exported(studio, pane, 'v3'), 'export')
  const cast = events.map((event) => (event.type === 'output' ? event.data : '')).join('')
  const others = /\x1b\[[\d;?]*[A-Za-z@]|spin \d+/g
  for (const file of [cast, await exported(studio, pane, 'raw'), await exported(studio, pane, 'text')]) {
    const left = file.replace(others, '')
    // None of the characters that only the secret has, in whatever order.
    expect([...secret].filter((one) => /[A-Z\d]/.test(one) && left.includes(one))).toEqual([])
  }
  expect(cast.match(/spin \d+/g)).toEqual(writes.join('').match(/spin \d+/g))
})

test('a token in the command is masked in the header, and output with no secret is left exact', async ({
  studio,
}) => {
  const pane = studio.pane('p1')
  pane.row.command = ['deploy', TOKEN]
  const output = 'commit 3f786850e387550fdab836ed7e6dc881de23001b\r\nhttps://example.com/a/b é\r\n'
  pane.write(output)
  const cast = parseCast(await exported(studio, pane, 'v3'), 'export')
  expect([cast.command, cast.events]).toEqual([
    `deploy ${'*'.repeat(40)}`,
    [{ t: 0, type: 'output', data: output }],
  ])
})
