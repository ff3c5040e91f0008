import type { ReactNode } from 'react'
import { create } from 'zustand'
import { showSide } from './sides.ts'

/** A new object for each request, so that asking twice for the same thing is heard twice. */
type Request = { id: string }

export type Split = 'right' | 'below'

interface Navigation {
  workspace?: string
  /** The pane that has, or last had, the keyboard. */
  pane?: string
  wantedPane?: Request & { split?: Split }
  wantedClaim?: Request
  /** Covers the panes, which keep their size under it. A `wide` one covers the right side too. */
  page?: {
    title: string
    content: ReactNode
    width?: 'wide'
    /** It shows the moment of a replay. Any other page ends the replay. */
    followsReplay?: boolean
    /** What Escape and its close button do, in place of `closePage`. */
    close?(): void
  }
}

export const useNavigation = create<Navigation>(() => ({}))

/** Brings a pane into view and gives it the keyboard, whichever workspace it is in. */
export function revealPane(id: string, split?: Split): void {
  useNavigation.setState({ wantedPane: { id, split }, page: undefined })
}

export function revealClaim(id: string): void {
  showSide('right')
  useNavigation.setState(({ page }) => ({ wantedClaim: { id }, page: page?.width ? undefined : page }))
}

export const showPage = (title: string, content: ReactNode, width?: 'wide') =>
  useNavigation.setState({ page: { title, content, width } })
export const closePage = () => useNavigation.setState({ page: undefined })
