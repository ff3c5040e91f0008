import type { Environment } from './environment.ts'

export const getPaneEnvironmentKey = (pane: string) => `pane_environment/${pane}`

/** Environments that the pane host keeps for the next host. They may hold secrets, so they are in memory only. */
export class EnvironmentStore {
  readonly #environments = new Map<string, Environment>()
  #pinnedKeys: string[] = []

  /** Whether an unfinished run would lose its environment if the pane host exited. */
  get isPinned(): boolean {
    return this.#pinnedKeys.some((key) => this.#environments.has(key))
  }

  get(key: string): Environment | undefined {
    return this.#environments.get(key)
  }

  set(key: string, env: Environment): void {
    this.#environments.set(key, env)
  }

  delete(key: string): void {
    this.#environments.delete(key)
  }

  setPinnedKeys(keys: string[]): void {
    this.#pinnedKeys = keys
  }
}
