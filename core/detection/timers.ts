/** A countdown or an elapsed time in a dialog. */
export interface Timer {
  /** Its text without the duration, such as `auto-resolves in`. */
  label: string
  seconds: number
  /** Its smallest unit, in seconds. */
  resolution: number
}

/** How far a timer may run ahead of the clock, because its first value was drawn or read late. */
const TOLERANCE_SECONDS = 3
const UNIT_SECONDS: Partial<Record<string, number>> = { h: 3600, m: 60 }

const AMOUNT = String.raw`\d+(?:\.\d+)?\s*(?:h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])`
const DURATION = String.raw`(?<duration>${AMOUNT}(?:\s*${AMOUNT})*|\d+(?::\d\d){1,2})`
const AUTOMATIC_ACTION = String.raw`auto-?[a-z]+|expires|closes|resolves|times\s+out|timeout|[a-z]+ing`
const PHRASES = [
  String.raw`(?:${AUTOMATIC_ACTION})(?:\s+[a-z]+){0,3}\s+in\s+${DURATION}`,
  String.raw`(?:elapsed|waiting|waited|running|remaining|time\s+(?:left|remaining|elapsed))(?:\s+for|:)?\s+${DURATION}`,
  String.raw`${DURATION}\s+(?:elapsed|left|remaining|ago)`,
].join('|')

/**
 * A duration counts as a timer only in a phrase that names one and is set off from the text around it. So the
 * number in a command or a question, as in `sleep 45s`, remains part of the dialog.
 */
const TIMER = new RegExp(
  [
    String.raw`(?:^|[·•] *|(?<=[⠀-⣿◐◑◒◓✢✳✶✻✽….?] )| {2}|\()(?:${PHRASES})(?=[.…]* *(?:$|[·•)])|,)[.…]*\)?`,
    String.raw`(?<=\bwill\s+automatically(?:\s+[a-z]+){1,4}\s+in\s+)${DURATION}`,
    String.raw`(?<=(?:^|\s)\(|\([^()\n]*, |[·•] )${DURATION}(?=\)| [·•]|$)`,
  ].join('|'),
  'gimu',
)
const SPINNER = /(?<!\S)[⠀-⣿◐◑◒◓◴◵◶◷](?!\S)|(?<=^ *)(?:[·✢✳✶✻✽*](?= )|[|/\\-](?= \p{L}[^\n]*(?:…|\.{3})))/gmu

/** Codex clips this line at the pane's width, so any prefix of its countdown can follow the separator. */
const QUESTION_COUNTDOWN = /(?<=^ *Question \d+\/\d+(?: \(\d+ unanswered\))?) ·(?: [^·\n]*)?$/m

export function removeQuestionCountdown(text: string): string {
  return text.replace(QUESTION_COUNTDOWN, '')
}

/** Returns the timers in `text`, and `text` without them and with each spinner on one fixed frame. */
export function extractTimers(text: string): { text: string; timers: Timer[] } {
  const timers = Array.from(text.matchAll(TIMER), ({ 0: phrase, groups: { duration = '' } = {} }) => ({
    label: phrase.replace(duration, '').replace(/\P{L}/gu, ''),
    ...parseDuration(duration),
  }))
  return { text: removeQuestionCountdown(text).replace(TIMER, '').replace(SPINNER, '*'), timers }
}

/** Whether the passing of `elapsedMs` explains the difference. A timer may also appear or disappear. */
export function haveOnlyTicked(before: Timer[], after: Timer[], elapsedMs: number): boolean {
  if (before.length !== after.length) return true
  return before.every(({ label, seconds, resolution }, index) => {
    const next = after[index]
    const maxChange = elapsedMs / 1000 + resolution + TOLERANCE_SECONDS
    return next?.label === label && Math.abs(next.seconds - seconds) <= maxChange
  })
}

function parseDuration(duration: string): Omit<Timer, 'label'> {
  if (duration.includes(':'))
    return { seconds: duration.split(':').reduce((sum, part) => sum * 60 + Number(part), 0), resolution: 1 }
  let seconds = 0
  let resolution = 1
  for (const [, amount, unit = ''] of duration.toLowerCase().matchAll(/([\d.]+)\s*([hms])/g)) {
    resolution = UNIT_SECONDS[unit] ?? 1
    seconds += Number(amount) * resolution
  }
  return { seconds, resolution }
}
