import { captureFrame } from '../../detection/frame.ts'
import type { Rules } from '../../detection/rules.ts'
import { readFrame } from '../../detection/reading.ts'
import { Screen, type Size } from '../../terminal/screen.ts'

const HIDE_CURSOR = '\x1b[?25l'

/** Whether the dialog in `screenText` is truncated, for a pane host of 0.1.0, which does not report that. */
export function showsTruncatedDialog(rules: Rules, size: Size, screenText: string): boolean {
  const screen = new Screen(size, 0)
  try {
    screen.write(HIDE_CURSOR + screenText.trimEnd().replaceAll('\n', '\r\n'))
    return readFrame(rules, captureFrame(screen, rules.side_panel), false).blocked?.menu.truncated ?? false
  } finally {
    screen.dispose()
  }
}
