import type { Screen } from '../terminal/screen.ts'

/** A program that rings again and again asks for attention once. */
const NOTICE_GAP_MS = 5000
const MAX_NOTICE_LENGTH = 500

/** Hears the bell and desktop notifications, at most one in each gap. */
export function hearNotices(screen: Screen, now: () => number, heard: (text: string) => void): void {
  let last = -Infinity
  const notify = (text: string) => {
    if (now() - last < NOTICE_GAP_MS) return
    last = now()
    heard(text.slice(0, MAX_NOTICE_LENGTH))
  }
  screen.rang.on(() => notify('It rang the bell.'))
  // The numbered forms are commands, such as progress or a change of folder.
  screen.onOsc(9, (data) => !/^\d+(;|$)/.test(data) && notify(data))
  screen.onOsc(777, (data) => data.startsWith('notify;') && notify(data.slice(7).replace(';', ': ')))
}
