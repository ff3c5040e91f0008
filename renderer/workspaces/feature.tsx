import { Bot, Ellipsis, Folder, FolderMinus, FolderOpen, FolderPlus, SquareTerminal } from 'lucide-react'
import { useState } from 'react'
import type { Pane } from '../../core/api/panes.ts'
import type { Workspace } from '../../core/api/workspaces.ts'
import { CommandButton } from '../commands/command-button.tsx'
import { runCommand } from '../commands/registry.ts'
import { call } from '../host/connection.ts'
import { rowOf, rowsOf, useRows } from '../host/view.ts'
import { startShell } from '../panes/pane-actions.ts'
import { isLive, isSpent, listedIn } from '../panes/pane-state.tsx'
import type { Feature } from '../shell/feature.ts'
import { useNavigation } from '../shell/navigation.ts'
import { IconButton } from '../ui/button.tsx'
import { confirm } from '../ui/dialog.tsx'
import { Menu, openContextMenu, type MenuItems } from '../ui/menu.tsx'
import { Panel } from '../ui/panel.tsx'
import { showWorkspace, stepThroughWorkspaces, useCurrentWorkspace } from './current-workspace.ts'
import { openFolder } from './open-folder.tsx'
import { PaneRow } from './pane-row.tsx'
import styles from './workspaces.module.css'

/** Its panes go with it, since nothing may run where the developer cannot see it. */
async function closeWorkspace({ id, name }: Workspace): Promise<void> {
  const panes = rowsOf('panes').filter(listedIn(id))
  const running = panes.filter(isLive).length
  const body = `This ends its ${running === 1 ? 'running pane' : `${running} running panes`}. Files and recordings stay.`
  if (
    running > 0 &&
    !(await confirm({ title: `Close ${name}?`, body, action: 'Close folder', danger: true }))
  )
    return
  await Promise.all(panes.map((pane) => call('pane.close', { pane: pane.id })))
  await call('workspace.close', { id })
}

const rows = (panes: Pane[]) => panes.map((pane) => <PaneRow key={pane.id} pane={pane} />)

function WorkspaceRows({ workspace }: { workspace: Workspace }) {
  const { id, name } = workspace
  const panes = useRows('panes').filter(listedIn(id))
  const spent = panes.filter(isSpent)
  const [unfolded, setUnfolded] = useState(false)
  const current = useNavigation((navigation) => navigation.workspace === id)
  const newAgent = () => {
    showWorkspace(id)
    runCommand('agent.new')
  }
  const menu: MenuItems = [
    { label: 'New agent…', icon: Bot, run: newAgent },
    { label: 'New shell', icon: SquareTerminal, run: () => startShell(id) },
    'separator',
    { label: 'Close folder', icon: FolderMinus, run: () => closeWorkspace(workspace) },
  ]
  return (
    <li>
      <div className={styles.workspace}>
        <button
          type="button"
          data-row
          title={id}
          aria-current={current}
          onClick={() => showWorkspace(id)}
          onContextMenu={(event) => openContextMenu(event, menu)}
        >
          {current ? <FolderOpen aria-hidden /> : <Folder aria-hidden />}
          <span className="truncate">{name}</span>
        </button>
        <Menu items={menu}>
          <IconButton icon={Ellipsis} label={`Actions for ${name}`} />
        </Menu>
      </div>
      <ul aria-label={`Panes in ${name}`}>{rows(panes.filter((pane) => !isSpent(pane)))}</ul>
      {spent.length > 0 && (
        <details className={styles.spent} onToggle={(event) => setUnfolded(event.currentTarget.open)}>
          <summary>{spent.length} done</summary>
          {unfolded && <ul>{rows(spent)}</ul>}
        </details>
      )}
    </li>
  )
}

function Workspaces() {
  const workspaces = useRows('workspaces')
  return (
    <Panel title="Workspaces" actions={<CommandButton command="workspace.open" />}>
      {workspaces.length === 0 && (
        <p className={styles.none}>Folders that you open are listed here, each with its agents.</p>
      )}
      <ul className={styles.list}>
        {workspaces.map((workspace) => (
          <WorkspaceRows key={workspace.id} workspace={workspace} />
        ))}
      </ul>
    </Panel>
  )
}

function CurrentWorkspace() {
  useCurrentWorkspace()
  return null
}

const group = 'Workspaces'
const current = () => rowOf('workspaces', useNavigation.getState().workspace)
const several = () => rowsOf('workspaces').length > 1

export const workspacesFeature: Feature = {
  left: Workspaces,
  resident: CurrentWorkspace,
  commands: [
    { id: 'workspace.open', title: 'Open a folder…', group, icon: FolderPlus, key: 'Mod+O', run: openFolder },
    {
      id: 'workspace.next',
      title: 'Next workspace',
      group,
      key: 'Mod+Backslash',
      when: several,
      run: () => stepThroughWorkspaces(1),
    },
    {
      id: 'workspace.previous',
      title: 'Previous workspace',
      group,
      when: several,
      run: () => stepThroughWorkspaces(-1),
    },
    {
      id: 'workspace.close',
      title: 'Close this folder',
      group,
      icon: FolderMinus,
      when: () => current() !== undefined,
      run: () => closeWorkspace(current()!),
    },
  ],
  places: () =>
    several()
      ? rowsOf('workspaces').map(({ id, name }) => ({
          id: `go.${id}`,
          title: name,
          group: 'Go to',
          icon: Folder,
          hint: 'Workspace',
          run: () => showWorkspace(id),
        }))
      : [],
}
