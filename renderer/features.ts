import { paletteFeature } from './commands/palette.tsx'
import { commitmentsFeature } from './commitments/feature.ts'
import { composerFeature } from './composer/feature.tsx'
import { confirmFeature } from './confirm/confirm.tsx'
import { demoFeature } from './demo/feature.tsx'
import { fieldFeature } from './field/feature.tsx'
import { metricsFeature } from './metrics/feature.tsx'
import { needsYouFeature } from './needs-you/feature.tsx'
import { newAgentFeature } from './new-agent/feature.tsx'
import { overviewFeature } from './overview/feature.tsx'
import { panesFeature } from './panes/feature.tsx'
import { runsFeature } from './runs/feature.tsx'
import { searchFeature } from './search/feature.tsx'
import { settingsFeature } from './settings/feature.tsx'
import { desktopFeature } from './shell/desktop-requests.ts'
import type { Feature } from './shell/feature.ts'
import { shellFeature } from './shell/shell-commands.ts'
import { storageFeature } from './storage/feature.tsx'
import { timelineFeature } from './timeline/feature.tsx'
import { workspacesFeature } from './workspaces/feature.tsx'

/** Everything in the window. Panels appear in this order. */
export const features: Feature[] = [
  needsYouFeature,
  newAgentFeature,
  panesFeature,
  workspacesFeature,
  composerFeature,
  overviewFeature,
  runsFeature,
  fieldFeature,
  commitmentsFeature,
  metricsFeature,
  timelineFeature,
  searchFeature,
  storageFeature,
  paletteFeature,
  shellFeature,
  settingsFeature,
  confirmFeature,
  desktopFeature,
  demoFeature,
]
