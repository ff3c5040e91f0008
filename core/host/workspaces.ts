import { basename } from 'node:path'
import { Emitter } from '../api/emitter.ts'
import { Refusal } from '../api/refusal.ts'
import type { Workspace } from '../api/workspaces.ts'
import { isWithin, realFolder } from '../store/folders.ts'
import type { Kernel } from './kernel.ts'

/** The folders that are open in the window. */
export class Workspaces {
  /** Keeps the demo out of the developer's own folders. */
  confine?: { to: string; why: string }
  /** The path of a workspace, each time it is opened. */
  readonly opened = new Emitter<string>()
  readonly #kernel: Kernel
  #open: Workspace[]

  constructor(kernel: Kernel) {
    this.#kernel = kernel
    this.#open = kernel.documents.get('workspaces') ?? []
    kernel.views.provide('workspaces', () => this.#open)
    kernel.router.serve({
      'workspace.open': ({ path }) => this.open(path),
      'workspace.close': ({ id }) => this.#save(this.#open.filter((workspace) => workspace.id !== id)),
    })
  }

  /** The real path of a folder in which this host may work. */
  admit(path: string): string {
    const folder = realFolder(path)
    if (this.confine && !isWithin(this.confine.to, folder)) throw new Refusal(this.confine.why)
    return folder
  }

  /** Opening a folder again makes it the latest, which is the one that a new window shows. */
  open(path: string): Workspace {
    const id = this.admit(path)
    const workspace = { id, name: basename(id) || id, opened_at: this.#kernel.clock.now() }
    const index = this.#open.findIndex((other) => other.id === id)
    this.#save(index < 0 ? [...this.#open, workspace] : this.#open.with(index, workspace))
    this.opened.emit(id)
    return workspace
  }

  /** The innermost open workspace that holds a folder. Where none does, the folder is opened. */
  holding(folder: string): Workspace {
    const path = realFolder(folder)
    const holders = this.#open.filter(({ id }) => isWithin(id, path))
    return holders.sort((a, b) => b.id.length - a.id.length)[0] ?? this.open(path)
  }

  #save(open: Workspace[]): void {
    this.#kernel.documents.set('workspaces', open)
    this.#open = open
    this.#kernel.views.touch('workspaces')
  }
}
