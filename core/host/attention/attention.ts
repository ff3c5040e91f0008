import { byUrgency, type AttentionEvent, type AttentionItem, type Need } from '../../api/attention.ts'
import { Emitter } from '../../api/emitter.ts'
import { isolateErrors } from '../../api/isolate-errors.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Kernel } from '../kernel.ts'

/** What the developer has done about a need. A need that has a mark has been announced. */
interface Mark {
  source: string
  unread: boolean
  snoozed_until?: number
}

/** A `silent` need starts as read and is not announced. */
export type SourceNeed = Need & { silent?: boolean }

/** Needs you: one queue of all that waits for the developer. Sources say what waits; this keeps the marks. */
export class Attention {
  readonly raised = new Emitter<AttentionItem>()
  readonly #kernel: Kernel
  readonly #sources = new Map<string, () => SourceNeed[]>()
  readonly #hidePredicates: ((need: Need) => boolean)[] = []
  readonly #marks: Map<string, Mark>
  /** The panes in view, for each window's connection. */
  readonly #viewing = new Map<AbortSignal, string[]>()
  #needs = new Map<string, Need>()
  #saved = ''
  #stale = false
  #cancelWake: (() => void) | undefined

  constructor(kernel: Kernel) {
    this.#kernel = kernel
    this.#marks = new Map(kernel.documents.get<[string, Mark][]>('attention'))
    kernel.views.provide('attention', () => this.list())
    kernel.router.serve({
      'attention.list': () => this.list(),
      'attention.viewing': ({ panes }, { signal }) => this.#view(signal, panes),
      'attention.see': ({ id }) => this.#mark(id, { unread: false }),
      'attention.mark_unread': ({ id }) => this.#mark(id, { unread: true, snoozed_until: undefined }),
      'attention.snooze': ({ id, ms }) =>
        this.#mark(id, { snoozed_until: ms > 0 ? kernel.clock.now() + ms : undefined }),
    })
  }

  /** Adds a source, which gives all its needs each time. Ids must differ between sources: prefix them. */
  source(name: string, needs: () => SourceNeed[]): void {
    this.#sources.set(name, needs)
    this.touch()
  }

  /** Leaves out the needs of any source for as long as they pass `predicate`. They keep their marks. */
  hide(predicate: (need: Need) => boolean): void {
    this.#hidePredicates.push(predicate)
    this.touch()
  }

  /** Says that some source's needs may have changed. */
  readonly touch = (): void => {
    if (this.#stale) return
    this.#stale = true
    this.#kernel.clock.after(0, () => this.#refresh())
  }

  hasAnnounced(id: string): boolean {
    return this.#marks.has(id)
  }

  isUnread(id: string): boolean {
    return this.#marks.get(id)?.unread === true
  }

  /** False for a need that has not been announced yet, and for a snoozed one, which is raised again. */
  isSeen(id: string): boolean {
    const mark = this.#marks.get(id)
    return mark?.unread === false && mark.snoozed_until === undefined
  }

  list(): AttentionItem[] {
    this.#refresh()
    return [...this.#needs.values()]
      .map((need) => this.#item(need))
      .filter(
        ({ kind, unread, prompt }) =>
          unread || prompt !== undefined || (kind !== 'finished' && kind !== 'notice'),
      )
      .filter((item) => !this.isHidden(item))
      .sort(byUrgency)
  }

  isHidden(need: Need): boolean {
    return this.#hidePredicates.some((predicate) => predicate(need))
  }

  #item(need: Need): AttentionItem {
    const mark = this.#marks.get(need.id)
    return { ...need, unread: mark?.unread ?? true, snoozed_until: mark?.snoozed_until }
  }

  #refresh(): void {
    if (!this.#stale) return
    this.#stale = false
    const at = this.#kernel.clock.now()
    const inView = new Set<string | undefined>([...this.#viewing.values()].flat())
    const fresh: Need[] = []
    this.#needs = new Map()
    const readSources = new Set<string>()
    const readSource = (source: string) => {
      for (const { silent, ...need } of this.#sources.get(source)?.() ?? []) {
        this.#needs.set(need.id, need)
        const mark = this.#marks.get(need.id)
        if (mark && (mark.snoozed_until ?? Infinity) > at) continue
        const unread = !inView.has(need.pane) && (!silent || mark !== undefined)
        this.#marks.set(need.id, { source, unread })
        if (unread && !this.isHidden(need)) fresh.push(need)
      }
      readSources.add(source)
    }
    for (const source of this.#sources.keys()) isolateErrors(readSource, source)
    for (const [id, { source }] of this.#marks) {
      // A source that has thrown, or is not there yet while the host starts, keeps its marks.
      if (!this.#needs.has(id) && readSources.has(source)) this.#marks.delete(id)
    }
    this.#save()
    for (const item of fresh.map((need) => this.#item(need))) {
      this.#kernel.events.emit({ type: 'attention.raised', at, item } satisfies AttentionEvent)
      this.raised.emit(item)
    }
  }

  #view(window: AbortSignal, panes: string[]): void {
    this.#refresh()
    const before = this.#viewing.get(window)
    if (!before) window.addEventListener('abort', () => this.#viewing.delete(window))
    this.#viewing.set(window, panes)
    // Only a pane that comes into view is seen, so that "mark unread" holds for the one already there.
    const entered = new Set<string | undefined>(panes.filter((pane) => !before?.includes(pane)))
    const seen = [...this.#marks].filter(
      ([id, { unread }]) => unread && entered.has(this.#needs.get(id)?.pane),
    )
    if (seen.length === 0) return
    for (const [, mark] of seen) mark.unread = false
    this.#save()
    this.touch()
  }

  #mark(id: string, change: Partial<Mark>): void {
    this.#refresh()
    const need =
      this.#needs.get(id) ?? [...this.#needs.values()].sort(byUrgency).find(({ pane }) => pane === id)
    const mark = need && this.#marks.get(need.id)
    if (!mark) throw new Refusal(`"${id}" is not in Needs you, or no longer.`)
    Object.assign(mark, change)
    this.#save()
    // What some sources list depends on what has been seen.
    this.touch()
  }

  #save(): void {
    const { clock, documents, views } = this.#kernel
    const marks = [...this.#marks]
    const text = JSON.stringify(marks)
    if (text !== this.#saved) documents.set('attention', marks)
    this.#saved = text
    views.touch('attention')

    this.#cancelWake?.()
    const wake = marks.reduce(
      (first, [id, mark]) => (this.#needs.has(id) ? Math.min(first, mark.snoozed_until ?? first) : first),
      Infinity,
    )
    this.#cancelWake = wake < Infinity ? clock.after(wake - clock.now(), this.touch) : undefined
  }
}
