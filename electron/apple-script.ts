import { execFile } from 'node:child_process'

const TIMEOUT_MS = 10_000
/** The text is passed as arguments, so none of it is parsed as AppleScript. */
const NOTIFICATION_SCRIPT = [
  'on run argv',
  'display notification (item 2 of argv) with title "Flock" subtitle (item 1 of argv)',
  'end run',
]

/** Needs no code signature. macOS attributes the notification to Script Editor, so a click does not reach Flock. */
export function showAppleScriptNotification(title: string, body: string): void {
  const script = NOTIFICATION_SCRIPT.flatMap((line) => ['-e', line])
  // An argument cannot hold a NUL.
  const texts = [title, body].map((text) => text.replaceAll('\0', ''))
  execFile('osascript', [...script, '--', ...texts], { timeout: TIMEOUT_MS }, (error, _, stderr) => {
    if (error) console.error(`osascript showed no notification: ${stderr.trim() || error.code}`)
  })
}
