import { defaultFilter } from 'cmdk'
import { Search } from 'lucide-react'
import { useState } from 'react'
import type { Feature } from '../shell/feature.ts'
import { openDialog } from '../ui/dialog.tsx'
import { Picker, PickerGroup, PickerItem } from '../ui/picker.tsx'
import { keyLabel, keyOf } from './keys.ts'
import { applies, placeSources, useCommands } from './registry.ts'

/** Two panes can have one name, so an item's value is its id, which takes no part in the search. */
const byTitle = (_: string, typed: string, [title = '', ...more]: string[] = []) =>
  defaultFilter(title, typed, more)

function Palette() {
  const [places] = useState(() => placeSources.flatMap((source) => source()))
  const commands = [...places, ...useCommands()].filter(
    (command) => command.id !== 'palette.open' && applies(command),
  )
  return (
    <Picker
      title="Commands"
      filter={byTitle}
      input={{ placeholder: 'Run a command or go to a pane…' }}
      empty="Nothing matches."
    >
      {[...new Set(commands.map(({ group }) => group))].map((group) => (
        <PickerGroup key={group} heading={group}>
          {commands
            .filter((command) => command.group === group)
            .map((command) => (
              <PickerItem
                key={command.id}
                value={command.id}
                keywords={[command.title, command.hint ?? '']}
                icon={command.icon}
                hint={keyLabel(keyOf(command)) || command.hint}
                run={command.run}
              >
                {command.title}
              </PickerItem>
            ))}
        </PickerGroup>
      ))}
    </Picker>
  )
}

export const paletteFeature: Feature = {
  commands: [
    {
      id: 'palette.open',
      title: 'Commands',
      group: 'Window',
      icon: Search,
      key: 'Mod+K',
      run: () => openDialog(<Palette />),
    },
  ],
}
