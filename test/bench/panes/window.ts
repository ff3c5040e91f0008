import { readFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { chromium, type Page } from '@playwright/test'
import config from '../../../playwright.config.ts'
import { ROOT } from '../../support/sandbox.ts'
import { cpuMs, note, noteLatency, range } from './figures.ts'
import { endlessLog } from './floods.ts'
import { openPane, Player } from './player.ts'
import { withFlock, type Flock } from './supervisors.ts'

export const launchBrowser = () => chromium.launch(config.use.launchOptions)
export const VIEWPORT = { viewport: config.use.viewport }

/** `pids` gives every process of the browser. */
const withWindow = (play: (flock: Flock, page: Page, pids: () => Promise<number[]>) => Promise<void>) =>
  withFlock(async (flock) => {
    const toy = readFileSync(join(ROOT, 'test/fixtures/toy-agent/toy.toml'))
    // With no GPU, WebGL would be emulated on the cores that are being measured.
    flock.box.write({ 'agents/toy.toml': toy, 'settings.json': '{ "gpu": false }' }, flock.box.home)
    const browser = await launchBrowser()
    try {
      const page = await browser.newPage(VIEWPORT)
      await page.goto((await flock.window.call('host.sign_in_url')).url)
      const devtools = await browser.newBrowserCDPSession()
      const processes = () => devtools.send('SystemInfo.getProcessInfo')
      await play(flock, page, async () => (await processes()).processInfo.map(({ id }) => id))
    } finally {
      await browser.close()
    }
  })

const RULE = '-'.repeat(20)
const draw = ({ fd }: { fd: number }, ...lines: string[]) =>
  writeSync(fd, `\x1b[2J\x1b[H${lines.join('\r\n')}`)
const rowOf = (page: Page, name: string) =>
  page.getByRole('region', { name: 'Workspaces' }).getByRole('button', { name: new RegExp(`^${name} `) })

export const idle = () =>
  withWindow(async (flock, page, browser) => {
    for (const n of range(32)) draw(await openPane(flock, 'toy'), `Part ${n} is done.`, RULE, '> ', RULE)
    await rowOf(page, 'toy').click()
    await page.getByText('Part 0 is done.').waitFor()
    // V8 tidies up after a start. The field is still fading then, as it does for minutes after the last output.
    await delay(35_000)
    const pids = [...flock.pids, ...(await browser())]
    for (const _ of range(3)) {
      const [start, before] = [performance.now(), cpuMs(pids)]
      await delay(15_000)
      const share = (100 * (cpuMs(pids) - before)) / (performance.now() - start)
      note('32 idle agents with the window open, the whole browser included: % of a core', share)
    }
  })

/** From the key's event until the frame that shows its echo has been drawn. */
async function keysToPaint(page: Page, count: number) {
  const times = []
  while (times.length < count) {
    const painted = await page.evaluateHandle(() => {
      const rows = document.activeElement.closest('.xterm').querySelector('.xterm-rows')
      const shown = rows.textContent.trim()
      let pressed = 0
      addEventListener('keydown', ({ timeStamp }) => (pressed = timeStamp), { once: true, capture: true })
      const time = new Promise<number>((resolve) =>
        new MutationObserver((_, observer) => {
          if (rows.textContent.trim() === shown) return
          observer.disconnect()
          // The terminal draws in an animation frame, so the next task comes after the paint.
          const { port1, port2 } = new MessageChannel()
          port1.addEventListener('message', () => resolve(performance.now() - pressed))
          port1.start()
          port2.postMessage(0)
        }).observe(rows, { subtree: true, childList: true, characterData: true }),
      )
      return { time }
    })
    await delay((times.length * 7) % 17)
    await page.keyboard.press(times.length % 2 ? 'Backspace' : 'x')
    times.push(await painted.evaluate(({ time }) => time))
  }
  return times
}

export const paint = () =>
  withWindow(async (flock, page) => {
    const script = endlessLog(flock)
    await flock.window.run('exec cat', { name: 'typing' })
    await rowOf(page, 'typing').click()
    await delay(1000)
    const quiet = await keysToPaint(page, 150)
    const measure = async (where: string) => {
      await rowOf(page, 'typing').click()
      await delay(1000)
      noteLatency(`Key to paint beside four floods ${where}`, await keysToPaint(page, 150))
      noteLatency(`Key to paint beside four floods ${where}`, quiet, 'quiet')
    }
    const floods = await Promise.all(range(4).map(() => flock.start(script)))
    await measure('in other tabs')
    await Promise.all(floods.map(flock.close))
    for (const [before, split] of [...'DSSD'].entries()) {
      await page.keyboard.press(`Control+Shift+${split}`)
      await page
        .locator('.xterm-rows')
        .nth(before + 1)
        .waitFor()
    }
    for (const pane of await flock.window.call('pane.list'))
      if (pane.name !== 'typing') await flock.window.send(pane, `${script}\r`)
    await measure('in view')
  })

/** Agents that are at work show a dialog, beside 32 others that are replayed. */
export const dialog = () =>
  withWindow(async (flock, page) => {
    const player = await new Player(flock).fill(32)
    const askers = []
    for (const _ of range(8)) askers.push(await openPane(flock, 'toy'))
    const shown = await page.getByRole('region', { name: 'Needs you' }).evaluateHandle((queue) => {
      const times: Record<string, number> = {}
      new MutationObserver(() => {
        for (const question of queue.textContent.match(/May I do job \d+\?/g) ?? [])
          times[question] ??= Date.now()
      }).observe(queue, { subtree: true, childList: true, characterData: true })
      return times
    })
    await player.play(40, 8)
    const asked = new Map<string, number>()
    const raised: number[] = []
    flock.window.peer.on(
      'event',
      ({ at, item }) => asked.has(item.detail) && raised.push(at - asked.get(item.detail)),
    )
    await flock.window.call('events.watch', { type: 'attention.raised' })
    const ask = async (pane: { fd: number }, index: number) => {
      await delay(index * 130)
      for (const turn of range(15)) {
        for (const step of range(4)) {
          draw(pane, `Step ${step}`, RULE, '> ', RULE, 'busy')
          await delay(80 + ((index + turn * 7) % 25))
        }
        const question = `May I do job ${asked.size}?`
        asked.set(question, Date.now())
        draw(pane, '='.repeat(20), ` ${question}`, ' > 1. Allow', '   2. Deny')
        await delay(900)
      }
    }
    await Promise.all([player.play(21), ...askers.map(ask)])
    player.close()
    const times = await shown.jsonValue()
    const waits = [...asked].map(([question, at]) => (times[question] ?? Infinity) - at)
    noteLatency('A dialog, until it is in Needs you', waits)
    noteLatency('The same, until the host raises it', raised)
  })
