import './symbols.css'
import './inverse.css'
import type { ITerminalOptions, ITheme } from '@xterm/xterm'
import { useMemo } from 'react'
import type { TerminalTheme } from '../../core/api/panes.ts'
import { useSettings } from '../host/settings.ts'
import { useTheme } from '../ui/theme.ts'

const ANSI_NAMES = ['Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White']
const THEME_KEYS = [
  ...ANSI_NAMES.map((name) => name.toLowerCase()),
  ...ANSI_NAMES.map((name) => `bright${name}`),
]

/** The backgrounds are `--canvas` of tokens.css. */
export const COLOURS: Record<'light' | 'dark', TerminalTheme> = {
  light: {
    foreground: '#23252d',
    background: '#ffffff',
    cursor: '#4a55cf',
    ansi: [
      '#23252d #c12d35 #17733f #905a00 #2f5bc8 #8f3fb5 #0d7285 #c3c5ce',
      '#686b77 #d8434b #1f8a4d #a86c08 #4570dd #a555cb #16869b #eeeff3',
    ].flatMap((row) => row.split(' ')),
  },
  dark: {
    foreground: '#d9dbe3',
    background: '#111216',
    cursor: '#939dff',
    ansi: [
      '#25272e #f0757b #5cc88a #e2b155 #7aa2f7 #c394f0 #5fc3d6 #c3c5ce',
      '#737786 #ff979c #7fdfa7 #f5cb7b #9bbaff #d8b2ff #85d9e9 #f5f6fa',
    ].flatMap((row) => row.split(' ')),
  },
}

function xtermTheme({ ansi, ...colours }: TerminalTheme): ITheme {
  return {
    ...colours,
    ...Object.fromEntries(THEME_KEYS.map((key, index) => [key, ansi[index]])),
    cursorAccent: colours.background,
    selectionBackground: `${colours.cursor}48`,
    overviewRulerBorder: colours.background,
  }
}

/** How every terminal in the window looks, by the developer's settings. */
export function useAppearance(): ITerminalOptions {
  const { font_family, font_size, line_height, cursor_style } = useSettings()
  const theme = useTheme()
  return useMemo(
    () => ({
      theme: xtermTheme(COLOURS[theme]),
      fontFamily: `${JSON.stringify(font_family)}, "JetBrains Mono Variable", "Terminal Symbols", monospace`,
      fontSize: font_size,
      lineHeight: line_height,
      cursorStyle: cursor_style,
      // A program that assumed the other theme, or asked before it changed, stays legible.
      minimumContrastRatio: 3,
    }),
    [theme, font_family, font_size, line_height, cursor_style],
  )
}

/** A terminal measures its cells once, so its font has to be there first. */
export const loadTerminalFont = () =>
  document.fonts.load('13px "JetBrains Mono Variable", "Terminal Symbols"', 'a⏵⎿')
