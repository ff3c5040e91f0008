// Electron's main process deletes from NODE_OPTIONS what it does not support, which in a packaged app is nearly
// everything. Panes inherit the variable, so `flk` passes it to the app under another name.

type Environment = NodeJS.ProcessEnv

/** The environment in which to start the app, from that of `flk`. */
export function getAppEnvironment(env: Environment): Environment {
  const { NODE_OPTIONS: FLOCK_NODE_OPTIONS, ELECTRON_RUN_AS_NODE: _, ...rest } = env
  return { ...rest, FLOCK_NODE_OPTIONS }
}

export function restoreNodeOptions(env: Environment): void {
  if (env.FLOCK_NODE_OPTIONS !== undefined) env.NODE_OPTIONS = env.FLOCK_NODE_OPTIONS
  delete env.FLOCK_NODE_OPTIONS
}
