import { WebglAddon } from '@xterm/addon-webgl'
import type { Terminal } from '@xterm/xterm'

/** Past about 16 contexts a browser takes the oldest away, and its pane goes blank. */
const MAX_CONTEXTS = 8

let contexts = 0

/**
 * Draws with WebGL until the returned function is called. Past the cap, or on any loss, the DOM draws.
 * The two renderers have different cell widths, and xterm.js fires no event when one replaces the other.
 */
export function drawWithGpu(terminal: Terminal, onRendererChange: () => void): (() => void) | undefined {
  if (contexts >= MAX_CONTEXTS) return undefined
  const addon = new WebglAddon()
  try {
    terminal.loadAddon(addon)
  } catch {
    addon.dispose()
    return undefined
  }
  contexts++
  onRendererChange()
  const canvas = terminal.screenElement?.querySelector<HTMLCanvasElement>('canvas:not([class])')
  let released = false
  const release = () => {
    if (released) return
    released = true
    contexts--
    addon.dispose()
    onRendererChange()
    // Otherwise the context counts against the browser's limit until it is garbage collected.
    canvas?.getContext('webgl2')?.getExtension('WEBGL_lose_context')?.loseContext()
  }
  addon.onContextLoss(release)
  return release
}
