// npm runs this before it packs, links or installs from git, none of which would otherwise have a build.
import { installAndBuild } from './set-up.js'

const { npm_config_global, _PACOTE_NO_PREPARE_: clonedFrom, FLOCK_INSTALLING } = process.env

// npm hands --global down to the install that prepares its clone, and the two then overwrite each other.
if (npm_config_global === 'true' && clonedFrom) {
  console.error(
    'npm cannot install a git URL globally. Use: npm install --global "./$(npm pack --silent URL)"',
  )
  process.exit(1)
}
// The install that this may start runs this script too.
if (!FLOCK_INSTALLING) installAndBuild()
