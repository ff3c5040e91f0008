import { create } from 'zustand'
import { createJSONStorage, persist } from 'zustand/middleware'
import { closePage } from '../shell/navigation.ts'

interface Draft {
  /** Counts up each time the composer is asked for. 0 while it is closed. */
  opened: number
  text: string
  panes: string[]
}

/** A half-written prompt outlasts closing the composer, and a reload. */
export const useDraft = create(
  persist<Draft, [], [], Pick<Draft, 'text'>>(() => ({ opened: 0, text: '', panes: [] }), {
    name: 'flock.draft',
    storage: createJSONStorage(() => sessionStorage),
    partialize: ({ text }) => ({ text }),
  }),
)

export function openComposer(panes: string[]): void {
  closePage()
  useDraft.setState(({ opened }) => ({ opened: opened + 1, panes }))
}
