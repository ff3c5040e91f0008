import { create } from 'zustand'
import { persist } from 'zustand/middleware'

export type Side = 'left' | 'right' | 'bottom'

const initial = {
  left: true,
  right: true,
  bottom: true,
  leftWidth: 264,
  rightWidth: 340,
  /** The height of the first panel on the right, in percent. */
  rightSplit: 45,
}

/** Which sides are unfolded, and how large they are. */
export const useSides = create(persist(() => initial, { name: 'flock.sides' }))

export const showSide = (side: Side) => useSides.setState({ [side]: true })
export const toggleSide = (side: Side) => useSides.setState((sides) => ({ [side]: !sides[side] }))
