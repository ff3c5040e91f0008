/** The `command` under which a claim lists a run of the developer's git hooks among its checks. */
export const HOOK_CHECKS = { commit: 'git commit hooks', merge: 'git merge hooks' } as const

export function isHookCheck({ command }: { command: string }): boolean {
  return Object.values<string>(HOOK_CHECKS).includes(command)
}
