import { ClipboardPaste, Copy, TextSearch } from 'lucide-react'
import { useCallback, useEffect, useState, type DragEvent, type MouseEvent } from 'react'
import { create } from 'zustand'
import { shellWord } from '../../core/api/shell-word.ts'
import { useConnected } from '../host/connection.ts'
import { desktop } from '../host/desktop.ts'
import { machineName } from '../host/machine.ts'
import { useSettings } from '../host/settings.ts'
import { useWindowVisible } from '../shell/presence.ts'
import { openContextMenu, type MenuItems } from '../ui/menu.tsx'
import { toast } from '../ui/toasts.tsx'
import { useAppearance } from './appearance.ts'
import { FindBar } from './find-bar.tsx'
import { drawWithGpu } from './gpu.ts'
import { LiveTerminal } from './live-terminal.ts'
import styles from './terminal.module.css'

/** A request waits here until its pane's terminal is there to take it. */
const useRequests = create<{ focus?: string; find?: { pane: string } }>(() => ({}))

export const focusTerminal = (pane: string | undefined) => useRequests.setState({ focus: pane })
export const findInTerminal = (pane: string) => useRequests.setState({ find: { pane } })

export function TerminalView({ pane, name, menu }: { pane: string; name: string; menu(): MenuItems }) {
  const [live, setLive] = useState<LiveTerminal>()
  const appearance = useAppearance()
  const { gpu, screen_reader, option_as_meta } = useSettings()
  const connected = useConnected()
  const visible = useWindowVisible()
  const wanted = useRequests(({ focus }) => focus === pane)
  const finding = useRequests(({ find }) => (find?.pane === pane ? find : undefined))

  const [firstAppearance] = useState(appearance)
  const mount = useCallback(
    (element: HTMLDivElement) => {
      const opened = new LiveTerminal(pane, element, firstAppearance)
      setLive(opened)
      return () => {
        useRequests.setState(({ find }) => (find?.pane === pane ? { find: undefined } : {}))
        // After the effects below have let go of it.
        setTimeout(() => opened.dispose())
      }
    },
    [pane, firstAppearance],
  )
  useEffect(
    () =>
      live?.configure({ ...appearance, screenReaderMode: screen_reader, macOptionIsMeta: option_as_meta }),
    [live, appearance, screen_reader, option_as_meta],
  )
  useEffect(
    () => (live && gpu ? drawWithGpu(live.terminal, () => live.scheduleFit()) : undefined),
    [live, gpu],
  )
  useEffect(() => (connected && visible ? live?.attach() : undefined), [live, connected, visible])
  useEffect(() => live?.terminal.textarea?.setAttribute('aria-label', `Terminal ${name}`), [live, name])
  useEffect(() => {
    if (!live || !wanted) return
    live.terminal.focus()
    focusTerminal(undefined)
  }, [live, wanted])

  const showMenu = (event: MouseEvent) => {
    if (!live) return
    const { terminal } = live
    // A program that tracks the mouse gets the right button too, unless Shift is held.
    if (terminal.modes.mouseTrackingMode !== 'none' && !event.shiftKey) return event.preventDefault()
    openContextMenu(event, [
      { label: 'Copy', icon: Copy, disabled: !terminal.hasSelection(), run: () => live.copy() },
      {
        label: 'Paste',
        icon: ClipboardPaste,
        run: async () => terminal.paste(await navigator.clipboard.readText()),
      },
      { label: 'Find', icon: TextSearch, run: () => findInTerminal(pane) },
      'separator',
      ...menu(),
    ])
  }
  // A browser keeps a dropped file's path from the page, and would replace the window with the file.
  const allowFiles = (event: DragEvent) =>
    event.dataTransfer.types.includes('Files') && event.preventDefault()
  const pastePaths = (event: DragEvent) => {
    allowFiles(event)
    const machine = machineName()
    if (machine && event.dataTransfer.files.length > 0)
      return toast(`This pane is on ${machine}, which cannot read your files. Copy them there first.`, 'red')
    for (const file of event.dataTransfer.files)
      if (desktop) live?.terminal.paste(`${shellWord(desktop.pathOf(file))} `)
  }
  const stopFinding = () => useRequests.setState({ find: undefined, focus: pane })
  return (
    <div className={styles.view}>
      <div
        ref={mount}
        className={styles.terminal}
        onContextMenu={showMenu}
        onDragOver={allowFiles}
        onDrop={pastePaths}
      />
      {live && finding && <FindBar live={live} request={finding} onClose={stopFinding} />}
    </div>
  )
}
