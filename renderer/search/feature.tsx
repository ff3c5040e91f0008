import { Command as List } from 'cmdk'
import { TextSearch } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { create } from 'zustand'
import { MAX_SEARCH_CHARS, type Hit } from '../../core/api/recordings.ts'
import { messageOf } from '../../core/api/refusal.ts'
import { call } from '../host/connection.ts'
import type { Feature } from '../shell/feature.ts'
import { showPage } from '../shell/navigation.ts'
import { momentName } from '../timeline/moments.ts'
import { replayMoment } from '../timeline/replay.ts'
import { EmptyState } from '../ui/empty-state.tsx'
import { Notice } from '../ui/notice.tsx'
import styles from './search.module.css'

const TITLE = 'Search the recordings'
const PAGE = 50
/** A list longer than this is slow to draw, and a narrower search is the better way. */
const MAX_SHOWN = 800
const TYPING_MS = 120
/** How much of a long line shows before the match. */
const LEAD_CHARS = 36

/** It outlives the page, so that coming back from a hit finds the same list. */
const useQuery = create(() => ({ text: '', limit: PAGE }))

interface Results {
  hits: Hit[]
  more?: boolean
  indexing?: boolean
  problem?: string
}

/** The last results stay until the next arrive. While the index is behind, it keeps asking. */
function useResults(text: string, limit: number): Results | undefined {
  const [results, setResults] = useState<Results>()
  useEffect(() => {
    if (!text) return
    let wanted = true
    const ask = async () => {
      const answer: Results = await call('recording.search', { text, limit, wait: false }).catch((error) => ({
        hits: [],
        problem: messageOf(error),
      }))
      if (!wanted) return
      setResults(answer)
      if (answer.indexing) timer = setTimeout(ask, 1000)
    }
    let timer = setTimeout(ask, TYPING_MS)
    return () => {
      wanted = false
      clearTimeout(timer)
    }
  }, [text, limit])
  return text ? results : undefined
}

function HitRow({ hit, index }: { hit: Hit; index: number }) {
  const { text, match, pane, at } = hit
  const [start, end] = match
  const before = text.slice(0, start)
  return (
    <List.Item value={`${index}`} onSelect={() => replayMoment(at, { pane, found: hit })}>
      <b className="truncate">{hit.name}</b>
      <samp className="truncate">
        {start > LEAD_CHARS ? `…${before.slice(-LEAD_CHARS)}` : before}
        <mark>{text.slice(start, end)}</mark>
        {text.slice(end)}
      </samp>
      <time>{momentName(at)}</time>
    </List.Item>
  )
}

function SearchPage() {
  const { text, limit } = useQuery()
  const results = useResults(text.trim(), limit)
  const input = useRef<HTMLInputElement>(null)
  useEffect(() => (input.current?.focus(), input.current?.select()), [])
  const count =
    results &&
    `${results.hits.length}${results.more ? '+' : ''} found${results.indexing ? ', still indexing…' : ''}`
  return (
    <List className={styles.search} label={TITLE} shouldFilter={false}>
      <div>
        <TextSearch aria-hidden />
        <List.Input
          ref={input}
          value={text}
          maxLength={MAX_SEARCH_CHARS}
          placeholder="Text that any pane has shown"
          onValueChange={(typed) => useQuery.setState({ text: typed, limit: PAGE })}
        />
        <output>{count}</output>
      </div>
      {results?.problem && <Notice>{results.problem}</Notice>}
      {!text.trim() && (
        <EmptyState icon={TextSearch} title="Search every pane, live and past">
          Paths, quotes and punctuation are plain text. A hit opens the replay at that moment.
        </EmptyState>
      )}
      {results?.hits.length === 0 && !results.problem && !results.indexing && (
        <EmptyState title="No pane has shown that">Try a shorter part of it.</EmptyState>
      )}
      <List.List label="Hits" hidden={!results?.hits.length}>
        {results?.hits.map((hit, index) => (
          <HitRow key={index} hit={hit} index={index} />
        ))}
        {results?.more && limit < MAX_SHOWN && (
          <List.Item value="more" onSelect={() => useQuery.setState({ limit: limit * 2 })}>
            <span className="muted">Show earlier hits</span>
          </List.Item>
        )}
      </List.List>
    </List>
  )
}

export const searchFeature: Feature = {
  commands: [
    {
      id: 'search.open',
      title: TITLE,
      group: 'History',
      icon: TextSearch,
      key: 'Mod+H',
      run: () => showPage(TITLE, <SearchPage />),
    },
  ],
}
