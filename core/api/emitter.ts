import { isolateErrors } from './isolate-errors.ts'

/** One kind of event. `on` returns the function that removes the listener. */
export class Emitter<T = void> {
  readonly #listeners = new Set<(value: T) => void>()

  readonly on = (listener: (value: T) => void): (() => void) => {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  get heard(): boolean {
    return this.#listeners.size > 0
  }

  emit(value: T): void {
    for (const listener of this.#listeners) isolateErrors(listener, value)
  }
}
