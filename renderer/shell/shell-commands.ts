import { PanelBottom, PanelLeft, PanelRight } from 'lucide-react'
import type { Feature } from './feature.ts'
import { toggleSide } from './sides.ts'

/** Tab belongs to the program in a pane, so another key carries the keyboard out of it. */
function focusRegion(step: 1 | -1): void {
  const regions = [...document.querySelectorAll<HTMLElement>('[data-region]')].filter(
    (region) => region.checkVisibility() && !region.closest('[inert]'),
  )
  const current = regions.findLastIndex((region) => region.contains(document.activeElement))
  regions.at((current + step) % regions.length)?.focus()
}

const group = 'Window'

export const shellFeature: Feature = {
  commands: [
    {
      id: 'side.left',
      title: 'Toggle the left side',
      group,
      icon: PanelLeft,
      key: 'Mod+B',
      run: () => toggleSide('left'),
    },
    {
      id: 'side.right',
      title: 'Toggle the right side',
      group,
      icon: PanelRight,
      key: 'Mod+L',
      run: () => toggleSide('right'),
    },
    {
      id: 'side.bottom',
      title: 'Toggle the timeline',
      group,
      icon: PanelBottom,
      key: 'Mod+Y',
      run: () => toggleSide('bottom'),
    },
    {
      id: 'region.next',
      title: 'Focus the next region',
      group,
      key: 'Mod+Period',
      run: () => focusRegion(1),
    },
    { id: 'region.previous', title: 'Focus the previous region', group, run: () => focusRegion(-1) },
  ],
}
