import koffi from 'koffi'

/** Binds the C function at its first call, so that a module can declare one that this system lacks. */
export function bindLibc(declaration: string) {
  let bound: ((...args: unknown[]) => number) | undefined
  return (...args: unknown[]): number => (bound ??= koffi.load(null).func(declaration))(...args)
}
