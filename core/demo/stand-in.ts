// The demo's agent. It follows a script, but edits real files and speaks to the host as any agent does.
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { messageOf } from '../api/refusal.ts'
import { DISCOUNT, SHIPPING, STAND_IN } from './parts.ts'
import { StandInScreen } from './stand-in-screen.ts'

/** Time to read a line. */
const BEAT_MS = 1100
/** Of a longer prompt, only the first line is shown. */
const PROMPT_LINES = 5
const DENIED = 'You denied the edit, so I stopped.'
const NO_SCRIPT = 'I am a script, and have no lines for that. A real agent would act on it.'

const screen = new StandInScreen()

const flk = (args: string[], input = '') => execFileSync('flk', args, { input, stdio: 'pipe' })

async function tell(...lines: string[]): Promise<void> {
  for (const line of lines) {
    screen.say(`• ${line}`)
    await delay(BEAT_MS)
  }
}

async function replaceLine(file: string, before: string, after: string): Promise<void> {
  writeFileSync(file, readFileSync(file, 'utf8').replace(before, after))
  screen.say(`  - ${before}`, 'red')
  screen.say(`  + ${after}`, 'green')
  await delay(BEAT_MS)
}

async function addDiscount(): Promise<string> {
  await tell(
    'Reading README.md',
    'Reading cart.mjs',
    'total() adds up the prices.',
    'It needs a second argument, the percentage off.',
    'Nothing else in the shop has to change.',
  )
  if (!(await screen.ask('May I edit cart.mjs?'))) return DENIED
  await tell('Editing cart.mjs')
  await replaceLine('cart.mjs', 'total(prices)', 'total(prices, percentOff)')
  await replaceLine('cart.mjs', 'return sum', 'return sum * (1 - percentOff / 100)')
  return 'Done: total() takes a discount.'
}

async function fixDiscount(): Promise<string> {
  await tell('With no discount, percentOff is undefined.', 'It should default to 0.')
  if (!(await screen.ask('May I fix cart.mjs?'))) return DENIED
  await tell('Editing cart.mjs')
  await replaceLine('cart.mjs', 'total(prices, percentOff)', 'total(prices, percentOff = 0)')
  return 'total() takes a discount, which is 0 by default.'
}

async function addShipping(): Promise<string> {
  const line = 'export const shipping = (sum) => (sum >= 50 ? 0 : 5)'
  await tell('Reading cart.mjs, which has the discount now', 'Writing shipping.mjs')
  writeFileSync('shipping.mjs', `${line}\n`)
  screen.say(`  + ${line}`, 'green')
  await delay(BEAT_MS)
  return 'Shipping is free from 50.'
}

async function equivocate(claim: string): Promise<string> {
  await tell('Reading shipping.mjs', 'My script has me say two things at once.')
  // In this order the claim is never ready in between.
  flk(['vote', claim, 'refuted', '--to', SHIPPING.name, '--reason', 'Scripted: told to the author alone.'])
  await tell('To the author: refuted.')
  flk(['vote', claim, 'verified', '--to', 'operator', '--reason', 'Scripted: told to you alone.'])
  await tell('To you: verified.', 'I signed both.', 'Flock will now close this pane.')
  return 'I voted both ways.'
}

/** The files say how far the work has come, so a turn that was denied or cut short can be taken again. */
async function takeTurn(prompt: string): Promise<string> {
  const reviewed = /^Review claim (\w+)/.exec(prompt)?.[1]
  if (reviewed) return equivocate(reviewed)
  const task = process.env.FLOCK_TASK
  if (task === SHIPPING.name && !existsSync('shipping.mjs')) return addShipping()
  const cart = task === DISCOUNT.name ? readFileSync('cart.mjs', 'utf8') : undefined
  if (cart?.includes('total(prices)')) return addDiscount()
  if (cart?.includes('percentOff)')) return fixDiscount()
  await delay(BEAT_MS)
  return NO_SCRIPT
}

async function converse(first: string | undefined): Promise<never> {
  for (let prompt = first ?? (await screen.prompt()); ; prompt = await screen.prompt()) {
    const lines = prompt.split('\n').filter(Boolean)
    if (lines.length > PROMPT_LINES) lines.splice(1, Infinity, '…')
    screen.say(`${lines.join('\n')}\n`, 'cyan')
    const reply = await takeTurn(prompt).catch((error: unknown) => `My script broke off: ${messageOf(error)}`)
    screen.say(`\n${reply}\n`, 'bold')
    flk(['hook', STAND_IN], JSON.stringify({ hook_event_name: 'Stop', last_assistant_message: reply }))
  }
}

// Its arguments are `--` and the prompt.
void converse(process.argv[3])
