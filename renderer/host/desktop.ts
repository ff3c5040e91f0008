import type { Desktop } from '../../core/api/window.ts'

export const desktop = (window as { flockDesktop?: Desktop }).flockDesktop
