import { create } from 'zustand'

/** Counts the times that the window got the focus back. Files and branches may have changed in between. */
export const useReturns = create<number>(() => 0)

addEventListener('focus', () => useReturns.setState((returns) => returns + 1, true))
