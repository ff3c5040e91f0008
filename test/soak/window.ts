import { setTimeout as delay } from 'node:timers/promises'
import { chromium, type BrowserServer, type Page } from '@playwright/test'
import config from './playwright.config.ts'
import type { Ledger } from './ledger.ts'
import type { Site } from './site.ts'

/** The app in a browser of its own, which can be killed. */
export class Window {
  page: Page | undefined
  readonly #site: Site
  readonly #ledger: Ledger
  #browser: BrowserServer | undefined

  constructor(site: Site, ledger: Ledger) {
    this.#site = site
    this.#ledger = ledger
  }

  /** Signs in afresh until it works, or `signal` aborts: a link does not outlive its host. */
  async open(signal: AbortSignal): Promise<void> {
    this.#browser = await chromium.launchServer({ ...config.use.launchOptions, host: '127.0.0.1' })
    const browser = await chromium.connect(this.#browser.wsEndpoint())
    while (!this.page && !signal.aborted) {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 } })
      const errors: string[] = []
      page.on('pageerror', ({ stack }) =>
        (this.page ? this.#ledger.crashes : errors).push(`The page: ${stack}`),
      )
      try {
        const host = this.#site.pidOf('host')
        await page.goto((await this.#site.call('host.sign_in_url')).url)
        await page.getByRole('main').waitFor({ timeout: 10_000 })
        // A sign-in during a stall is saved with the next acknowledged write, if its host lives that long.
        await this.#site.call('field.observe', { observation: {} })
        if (this.#site.pidOf('host') !== host) throw new Error('The host has changed.')
        this.page = page
        this.#ledger.crashes.push(...errors)
      } catch {
        await Promise.all([page.close(), delay(500)])
      }
    }
  }

  async kill(): Promise<void> {
    this.page = undefined
    await this.#browser?.kill()
  }
}
