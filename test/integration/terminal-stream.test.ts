import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { RecordingReader } from '../../core/recording/reader.ts'
import { Home } from '../../core/store/home.ts'
import { test } from '../support/panes.ts'

const theme = (background: string) => ({
  foreground: '#102030',
  background,
  cursor: '#102030',
  ansi: Array(16).fill('#aa0000'),
})

test('each query is answered once, from the theme, with no viewer, with two, and on reattach', async ({
  flock,
}) => {
  await flock.call('pane.theme', theme('#ffffff'))
  const queries = String.raw`\e[6n\e]11;?\a\e]4;1;?;196;?\a\e[?996n\e[?u\e[c`
  const answers =
    '^[[1;1R^[]11;rgb:ffff/ffff/ffff^[\\^[]4;1;rgb:aaaa/0000/0000^[\\^[]4;196;rgb:ffff/0000/0000^[\\' +
    '^[[?997;2n^[[?0u^[[?1;2c'
  const ask = (file: string) => `printf '${queries}'; read -rd c first; echo > asked-${file}; read -rd . rest
    echo "$first"c"$rest" | cat -v > ${file}`
  const pane = await flock.run(`stty raw -echo; ${ask('alone')}; ${ask('watched')}; sleep 1000`)
  await flock.written('asked-alone')
  await Promise.all([flock.view(pane), flock.view(pane)])
  await flock.send(pane, '.')
  await flock.written('asked-watched')
  expect((await flock.view(pane)).output).toBe('')
  await flock.send(pane, '.')
  expect([await flock.written('alone'), await flock.written('watched')]).toEqual([answers, answers])
})

test('a program that asked is told when the theme changes', async ({ flock }) => {
  await flock.call('pane.theme', theme('#ffffff'))
  const pane = await flock.run(String.raw`printf '\e[?2031hlistening '; cat`)
  await flock.shows(pane, 'listening')
  await flock.call('pane.theme', theme('#000000'))
  await flock.shows(pane, 'listening ^[[?997;1n')
})

test('the size belongs to the viewer that last typed or took focus, and never to a tiny one', async ({
  flock,
}) => {
  const pane = await flock.shell()
  const [first, second] = [await flock.view(pane), await flock.view(pane)]
  const sizeAfter = async (viewer, message: object | string) => {
    if (typeof message === 'string') viewer.type(message)
    else viewer.tell(message)
    await viewer.settled()
    return Object.values(viewer.screen.size).join('x')
  }
  expect(await sizeAfter(first, { type: 'layout', cols: 100, rows: 30 })).toBe('100x30')
  expect(await sizeAfter(second, { type: 'layout', cols: 60, rows: 20 })).toBe('100x30')
  expect(await sizeAfter(second, '\x1b[I')).toBe('100x30')
  expect(await sizeAfter(second, '\x15')).toBe('60x20')
  expect(await sizeAfter(second, { type: 'layout', cols: 2, rows: 1 })).toBe('60x20')
  expect(await sizeAfter(second, { type: 'layout', cols: null, rows: null })).toBe('60x20')
  expect(await sizeAfter(first, { type: 'focus' })).toBe('100x30')
  first.socket.close()
  await expect.poll(() => second.screen.size).toEqual({ cols: 60, rows: 20 })
  second.type('stty size\r')
  await flock.shows(pane, '20 60')
})

test('a viewer that attaches inside an escape sequence or a character sees it whole', async ({ flock }) => {
  const pane = await flock.run(
    String.raw`stty -echo; printf 'a\e[3'; read; printf '1mb\xe2\x82'; read; printf '\xac'`,
  )
  await flock.shows(pane, 'a')
  const first = await flock.view(pane)
  first.type('\r')
  await flock.shows(pane, 'ab')
  const second = await flock.view(pane)
  second.type('\r')
  await expect.poll(() => first.exited && second.exited).toBe(true)
  expect([first.screen.text(), second.screen.text()]).toEqual(['ab€', 'ab€'])
})

test('a viewer that stops acknowledging is sent no more, holds nothing up, and catches up', async ({
  flock,
}) => {
  const pane = await flock.run('read; seq 300000; echo end; sleep 1000')
  const [stuck, healthy] = [await flock.view(pane), await flock.view(pane)]
  stuck.acknowledging = false
  healthy.type('\r')
  await expect.poll(() => healthy.screen.text()).toMatch(/300000\nend$/)
  expect(stuck.output.length).toBeLessThan(512 * 1024)
  stuck.acknowledge()
  await expect.poll(() => stuck.screen.text()).toBe(healthy.screen.text())
  expect(stuck.snapshots).toBe(2)
  expect((await flock.read(pane, true)).trim().split('\n')).toHaveLength(300_001)
})

test('a pane echoes while another floods without end', async ({ flock }) => {
  const flood = await flock.run('yes flood')
  await flock.shows(flood, 'flood')
  const viewer = await flock.view(await flock.run('cat'))
  viewer.type('still here')
  await expect.poll(() => viewer.screen.text()).toBe('still here')
})

test('the modes of a killed TUI are reset, and the shell keeps its prompt and its own', async ({
  box,
  flock,
}) => {
  box.write({
    'tui.sh': String.raw`printf '\e[?1049h\e[?1003;1006;1004h\e[>5u\e[?25lpainting'; echo $$ > pid; exec sleep 1000`,
  })
  const pane = await flock.shell()
  const viewer = await flock.view(pane)
  viewer.type('bash tui.sh\r')
  await flock.shows(pane, /^\s*painting$/)
  process.kill(Number(await flock.written('pid')), 'SIGKILL')
  await expect.poll(() => viewer.screen.text()).toMatch(/^ready> bash tui.sh\nKilled.*\nready>$/)
  for (const { screen } of [viewer, await flock.view(pane)]) {
    expect(screen.modes).toMatchObject({
      alternateScreen: false,
      mouseTrackingMode: 'none',
      sendFocusMode: false,
      keyboardFlags: 0,
      showCursor: true,
      bracketedPasteMode: true,
    })
  }
})

test('a TUI that ends cleanly leaves nothing of its last frame in the shell', async ({ box, flock }) => {
  box.write({ 'tui.sh': String.raw`printf '\e[?1049hpainting'; read; printf 'last frame\e[?1049l'` })
  const pane = await flock.shell()
  await flock.send(pane, 'bash tui.sh\r')
  await flock.shows(pane, 'painting')
  await flock.send(pane, '\r')
  await flock.shows(pane, /^ready> bash tui.sh\nready>$/)
})

test('what is typed and not echoed is stored nowhere', async ({ box, flock }) => {
  const pane = await flock.run('stty -echo; echo password:; read word; echo "${#word} letters"')
  await flock.shows(pane, 'password:')
  ;(await flock.view(pane)).type('open-sesame\r')
  await flock.exited(pane)
  const cast = JSON.stringify(
    [...new RecordingReader(new Home(box.home)).chunks(pane.id)]
      .flat()
      .map(({ data }) => Buffer.from(data).toString()),
  )
  expect(cast).toContain('11 letters')
  expect(cast).not.toContain('sesame')
  for (const name of readdirSync(box.home).filter((file) => file.includes('.db'))) {
    expect(readFileSync(join(box.home, name)).includes('sesame'), name).toBe(false)
  }
})

test('a flood that yields to typing in another pane still ends, and is recorded whole', async ({ flock }) => {
  const typist = await flock.view(await flock.run('cat'))
  typist.socket.on('message', () => typist.type(typist.output.endsWith('x') ? '\x7f' : 'x'))
  typist.type('x')
  const flood = await flock.run('seq 200000')
  await flock.exited(flood)
  const lines = Array.from({ length: 200_000 }, (_, index) => index + 1)
  expect(await flock.read(flood, true)).toBe(lines.join('\n'))
})
