import { Bot } from 'lucide-react'
import { runCommand } from '../commands/registry.ts'
import type { Feature } from '../shell/feature.ts'
import { useNavigation } from '../shell/navigation.ts'
import { openDialog } from '../ui/dialog.tsx'
import { NewAgent } from './new-agent.tsx'

function newAgent(): void {
  const { workspace } = useNavigation.getState()
  if (workspace) openDialog(<NewAgent workspace={workspace} />)
  else runCommand('workspace.open')
}

export const newAgentFeature: Feature = {
  commands: [
    { id: 'agent.new', title: 'New agent…', group: 'Agents', icon: Bot, key: 'Mod+A', run: newAgent },
  ],
}
