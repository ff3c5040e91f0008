import { CaseSensitive, ChevronDown, ChevronUp, X } from 'lucide-react'
import { useCallback, useEffect, useRef, useState, type KeyboardEvent } from 'react'
import { IconButton } from '../ui/button.tsx'
import { useTheme } from '../ui/theme.ts'
import type { LiveTerminal } from './live-terminal.ts'
import styles from './terminal.module.css'

const MARKS = { light: ['#fbe9b7', '#f5b93e'], dark: ['#4a3d1a', '#8f6a14'] } as const

/** `request` changes each time the developer asks to find. */
export function FindBar({
  live,
  request,
  onClose,
}: {
  live: LiveTerminal
  request: object
  onClose(): void
}) {
  const input = useRef<HTMLInputElement>(null)
  const [text, setText] = useState(() => live.terminal.getSelection().split('\n')[0] ?? '')
  const [caseSensitive, setCaseSensitive] = useState(false)
  const [found, setFound] = useState({ resultIndex: -1, resultCount: 0 })
  const [match, active] = MARKS[useTheme()]
  const find = useCallback(
    (step: 'findNext' | 'findPrevious') =>
      live.search[step](text, {
        caseSensitive,
        decorations: {
          matchBackground: match,
          matchOverviewRuler: match,
          activeMatchBackground: active,
          activeMatchColorOverviewRuler: active,
        },
      }),
    [live, text, caseSensitive, match, active],
  )

  useEffect(() => live.search.onDidChangeResults(setFound).dispose, [live])
  useEffect(() => {
    if (request) input.current?.select()
  }, [request])
  // From the end, since what is looked for in a terminal is usually recent.
  useEffect(() => {
    live.terminal.clearSelection()
    find('findPrevious')
    return () => live.search.clearDecorations()
  }, [live, find])

  const press = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return
    if (event.key === 'Escape') onClose()
    if (event.key === 'Enter') find(event.shiftKey ? 'findNext' : 'findPrevious')
  }
  const { resultIndex, resultCount } = found
  return (
    <search className={styles.find}>
      <input
        ref={input}
        aria-label="Find"
        placeholder="Find"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={press}
      />
      <output>
        {text &&
          (resultCount === 0
            ? 'No matches'
            : resultIndex < 0
              ? `${resultCount}+`
              : `${resultIndex + 1} of ${resultCount}`)}
      </output>
      <IconButton
        icon={CaseSensitive}
        label="Match case"
        aria-pressed={caseSensitive}
        onClick={() => setCaseSensitive(!caseSensitive)}
      />
      <IconButton icon={ChevronUp} label="Earlier match" onClick={() => find('findPrevious')} />
      <IconButton icon={ChevronDown} label="Later match" onClick={() => find('findNext')} />
      <IconButton icon={X} label="Stop finding" onClick={onClose} />
    </search>
  )
}
