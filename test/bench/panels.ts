// The diff at 10,000 lines, and the Field at 10,000 tasks in 500 zones, in a real browser.
import { chromium, type Page } from '@playwright/test'
import config from '../../playwright.config.ts'
import { Sandbox } from '../support/sandbox.ts'

const browser = await chromium.launch(config.use.launchOptions)
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })

type Time = (what: string, work: () => Promise<unknown>, times?: number) => Promise<void>

/** The page's own CPU time says more than the clock does on a busy machine, so both are given. */
async function scene(play: (box: Sandbox, page: Page, time: Time) => Promise<void>) {
  const box = new Sandbox()
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } })
  page.setDefaultTimeout(120_000)
  const devtools = await page.context().newCDPSession(page)
  const cpu = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics')
    return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value
  }
  try {
    await page.goto(await box.serve())
    await devtools.send('Performance.enable', { timeDomain: 'threadTicks' })
    await play(box, page, async (what, work, times = 1) => {
      const [used, began] = [await cpu(), performance.now()]
      for (let turn = 0; turn < times; turn++) await work()
      const [clock, spent] = [performance.now() - began, (await cpu()) - used].map((ms) =>
        Math.round(ms / times),
      )
      console.log(`${what}: ${spent} ms of the page's CPU, ${clock} ms by the clock`)
    })
  } finally {
    await page.close()
    await box.dispose()
  }
}

const frame = (page: Page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))))
const range = (length: number) => Array.from({ length }, (_, n) => n)

for (const [files, lines] of [
  [1, 10_000],
  [200, 50],
]) {
  await scene(async (box, page, time) => {
    box.repository()
    const code = range(lines).map((n) => `export const value${n} = compute("item", ${n}) // why\n`)
    box.write(Object.fromEntries(range(files).map((n) => [`src/f${n}.ts`, code.join('')])))
    await box.json('propose', '--summary', 'Generate')
    await button(page, 'Review').focus()
    await time(`Open a diff of ${files} × ${lines} lines`, async () => {
      await page.keyboard.press('Enter')
      await page.waitForSelector('[data-scope=keyword]')
    })
    await time('  Page down', () => page.keyboard.press('PageDown').then(() => frame(page)), 30)
  })
}

await scene(async (box, page, time) => {
  const task = (n: number) =>
    `task.t${n} = { run = "true", when = [{ zone = "z${n % 500}", signal = "go" }] }`
  box.write({ 'flock.toml': range(10_000).map(task).join('\n') })
  await box.json('run')
  await button(page, 'All 10,000 tasks').waitFor()
  const light = async (first: number) => {
    const pheromone_deposits = range(100).map((n) => ({ zone: `z${first + n}`, signal: 'seen', amount: 1 }))
    await box.json('observe', JSON.stringify({ pheromone_deposits }))
  }
  for (const hundred of range(5)) await light(100 * hundred)
  await time(
    'Field panel, 10,000 tasks, each second while 500 zones fade',
    () => page.waitForTimeout(1000),
    9,
  )
  await button(page, 'Show the field and blackboard').focus()
  await time('Open the Field page', async () => {
    await page.keyboard.press('Enter')
    await page.waitForSelector('.uplot')
  })
  await time('  Each second while they fade', () => page.waitForTimeout(1000), 9)
})
await browser.close()
