import {
  History,
  Maximize2,
  Pause,
  Pencil,
  Play,
  RotateCw,
  SquareSplitHorizontal,
  SquareSplitVertical,
  SquareTerminal,
  TextSearch,
  X,
} from 'lucide-react'
import type { DockviewApi } from 'dockview-react'
import { useEffect } from 'react'
import { isChore, type Pane } from '../../core/api/panes.ts'
import type { Command } from '../commands/registry.ts'
import { call, useConnected } from '../host/connection.ts'
import { rowOf, rowsOf } from '../host/view.ts'
import type { Feature } from '../shell/feature.ts'
import { closePage, revealPane, useNavigation, type Split } from '../shell/navigation.ts'
import { COLOURS } from '../terminal/appearance.ts'
import { findInTerminal } from '../terminal/terminal-view.tsx'
import { useTheme } from '../ui/theme.ts'
import { attempt } from '../ui/toasts.tsx'
import { focusNeighbour, moveActivePane, resizeActiveGroup, toggleZoom, useDock } from './arrangement.ts'
import { Dock } from './dock.tsx'
import {
  activePane,
  bringBackInterrupted,
  canResume,
  interruptedPanes,
  closePane,
  renamePane,
  restartPane,
  resumeConversation,
  startShell,
  togglePause,
} from './pane-actions.ts'
import { isLive, isSpent, listedIn, standingOf, workspaceOf } from './pane-state.tsx'
import { canRestart } from './restart-refusal.ts'
import { NoWorkspace } from './welcome.tsx'

const RESIZE_STEP_PX = 80

type Action = Pick<Command, 'when' | 'run'>

const inView = () => useNavigation.getState().page === undefined

const shell = (split?: Split): Action => ({
  when: () => useNavigation.getState().workspace !== undefined,
  run: () => startShell(useNavigation.getState().workspace!, split),
})

function onPane(run: (pane: Pane) => unknown, when: (pane: Pane) => boolean = () => true): Action {
  const applying = () => [activePane() ?? []].flat().filter(when)
  return { when: () => inView() && applying().length > 0, run: () => Promise.all(applying().map(run)) }
}

const onDock = (run: (api: DockviewApi) => void): Action => ({
  when: () => activePane() !== undefined,
  run() {
    const { api } = useDock.getState()
    closePage()
    if (api) run(api)
  },
})

/** In the order of the list on the left, from one workspace on to the next. */
function stepThroughPanes(step: 1 | -1): void {
  const panes = rowsOf('workspaces')
    .flatMap(({ id }) => rowsOf('panes').filter(listedIn(id)))
    .filter((pane) => !isSpent(pane))
  const next = panes.at((panes.findIndex((pane) => pane === activePane()) + step) % panes.length)
  if (next) revealPane(next.id)
}

const exitedHere = () =>
  rowsOf('panes')
    .filter(listedIn(useNavigation.getState().workspace ?? ''))
    .filter(({ exit_code }) => exit_code !== null)
const isPaused = (pane: Pane) => pane.state === 'paused'
const canPause = (pane: Pane) => isLive(pane) && !isPaused(pane)
const DIRECTIONS = [
  ['left', 'Left'],
  ['right', 'Right'],
  ['up', 'Up'],
  ['down', 'Down'],
] as const

const paneCommands: Omit<Command, 'group'>[] = [
  { id: 'pane.shell', title: 'New shell', icon: SquareTerminal, key: 'Mod+Enter', ...shell() },
  {
    id: 'pane.split_right',
    title: 'Split right',
    icon: SquareSplitHorizontal,
    key: 'Mod+D',
    ...shell('right'),
  },
  { id: 'pane.split_down', title: 'Split down', icon: SquareSplitVertical, key: 'Mod+S', ...shell('below') },
  { id: 'pane.zoom', title: 'Zoom pane', icon: Maximize2, key: 'Mod+E', ...onDock(toggleZoom) },
  {
    id: 'pane.find',
    title: 'Find in pane',
    icon: TextSearch,
    key: 'Mod+F',
    ...onPane(({ id }) => findInTerminal(id)),
  },
  { id: 'pane.rename', title: 'Rename pane…', icon: Pencil, ...onPane(renamePane) },
  { id: 'pane.close', title: 'Close pane', icon: X, key: 'Mod+Backspace', ...onPane(closePane) },
  {
    id: 'pane.restart',
    title: 'Restart pane',
    icon: RotateCw,
    ...onPane(restartPane, canRestart),
  },
  {
    id: 'pane.resume_conversation',
    title: 'Resume conversation',
    icon: History,
    ...onPane(resumeConversation, canResume),
  },
  { id: 'pane.pause', title: 'Pause pane', icon: Pause, ...onPane(togglePause, canPause) },
  { id: 'pane.resume', title: 'Resume pane', icon: Play, ...onPane(togglePause, isPaused) },
  {
    id: 'panes.pause',
    title: 'Pause all panes',
    icon: Pause,
    when: () => rowsOf('panes').some(canPause),
    run: () => call('pane.pause', { all: true }),
  },
  {
    id: 'panes.resume',
    title: 'Resume all panes',
    icon: Play,
    when: () => rowsOf('panes').some(isPaused),
    run: () => call('pane.resume', { all: true }),
  },
  {
    id: 'panes.bring_back',
    title: 'Bring back interrupted shells and agents',
    icon: History,
    when: () => interruptedPanes().length > 0,
    run: bringBackInterrupted,
  },
  {
    id: 'panes.close_exited',
    title: 'Close exited panes',
    icon: X,
    when: () => exitedHere().length > 0,
    run: () => Promise.all(exitedHere().map(({ id }) => call('pane.close', { pane: id }))),
  },
]

const layoutCommands: Omit<Command, 'group'>[] = [
  { id: 'pane.next', title: 'Next pane', key: 'Mod+BracketRight', run: () => stepThroughPanes(1) },
  { id: 'pane.previous', title: 'Previous pane', key: 'Mod+BracketLeft', run: () => stepThroughPanes(-1) },
  ...DIRECTIONS.map(([way, arrow]) => ({
    id: `focus.${way}`,
    title: `Focus ${way}`,
    key: `Mod+Arrow${arrow}`,
    ...onDock((api) => focusNeighbour(api, way)),
  })),
  ...DIRECTIONS.map(([way, arrow]) => ({
    id: `move.${way}`,
    title: `Move pane ${way}`,
    key: `Mod+Alt+Arrow${arrow}`,
    ...onDock((api) => moveActivePane(api, way)),
  })),
  ...(
    [
      ['wider', 'width', 1],
      ['narrower', 'width', -1],
      ['taller', 'height', 1],
      ['shorter', 'height', -1],
    ] as const
  ).map(([word, side, sign]) => ({
    id: `pane.${word}`,
    title: `Make pane ${word}`,
    ...onDock((api) => resizeActiveGroup(api, side, sign * RESIZE_STEP_PX)),
  })),
]

function Panes() {
  const workspace = useNavigation((navigation) => navigation.workspace)
  return workspace ? <Dock key={workspace} workspace={workspace} /> : <NoWorkspace />
}

/** Programs ask their terminal for its colours, and the pane host is the one that answers. */
function ThemeReport() {
  const theme = useTheme()
  const connected = useConnected()
  useEffect(() => {
    if (connected) void attempt(call('pane.theme', COLOURS[theme]))
  }, [theme, connected])
  return null
}

export const panesFeature: Feature = {
  centre: Panes,
  resident: ThemeReport,
  commands: [
    ...paneCommands.map((command) => ({ ...command, group: 'Panes' })),
    ...layoutCommands.map((command) => ({ ...command, group: 'Layout' })),
  ],
  places: () =>
    rowsOf('panes').map((pane) => ({
      id: `go.${pane.id}`,
      title: pane.name,
      group: isChore(pane) ? 'Setups and checks' : 'Go to',
      icon: standingOf(pane).icon,
      hint: `${standingOf(pane).word} · ${rowOf('workspaces', workspaceOf(pane))?.name ?? workspaceOf(pane)}`,
      run: () => revealPane(pane.id),
    })),
}
