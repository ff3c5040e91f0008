import { create } from 'zustand'
import { currentSettings } from '../host/settings.ts'
import { watchRows } from '../host/view.ts'

export type Tone = 'neutral' | 'accent' | 'green' | 'amber' | 'red'

/** For what is drawn on a canvas. Everything else follows the variables in tokens.css. */
export const useTheme = create<'light' | 'dark'>(() => 'light')

export function followTheme(): void {
  const systemIsDark = matchMedia('(prefers-color-scheme: dark)')
  const apply = () => {
    const { theme } = currentSettings()
    const shown = theme === 'system' ? (systemIsDark.matches ? 'dark' : 'light') : theme
    document.documentElement.dataset.theme = shown
    useTheme.setState(shown, true)
  }
  systemIsDark.addEventListener('change', apply)
  watchRows('settings', apply)
  apply()
}
