/** The functions of a `PluginContext`, which a worker calls in the host. */
export const CONTEXT_CALLS = ['blackboardGet', 'blackboardSet', 'deposit', 'perceive'] as const
export type ContextCall = (typeof CONTEXT_CALLS)[number]
