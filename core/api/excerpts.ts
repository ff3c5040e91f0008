/**
 * An excerpt is a text that quotes a pane's output. The journal's hash chain holds its id and a fallback text, and
 * the excerpt itself is stored outside the chain, so that it can be pruned. This gives undefined once it has been.
 */
export type ReadExcerpt = (id: string) => string | undefined

/** For state that holds no excerpt ids, such as that of an engine with a journal in memory. */
export const readNoExcerpt: ReadExcerpt = () => undefined

export function resolveExcerpt<Fallback>(read: ReadExcerpt, id: string | undefined, fallback: Fallback) {
  return (id === undefined ? undefined : read(id)) ?? fallback
}
