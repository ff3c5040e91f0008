/** Runs work with the same key one after another, and work with different keys at once. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>()

  take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work)
    const ended = result
      .catch(() => {})
      .then(() => this.#last.get(key) === ended && this.#last.delete(key)) as Promise<unknown>
    this.#last.set(key, ended)
    return result
  }
}
