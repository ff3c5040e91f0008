/**
 * Runs one of several independent callbacks. Its error reaches the process's handler of uncaught errors and not the
 * caller, as that of an `EventTarget` listener does, so the remaining callbacks still run.
 */
export function isolateErrors<Argument>(callback: (argument: Argument) => void, argument: Argument): void {
  try {
    callback(argument)
  } catch (error) {
    queueMicrotask(() => {
      throw error
    })
  }
}
