import type { PaneState } from '../../core/api/panes.ts'
import type { Lane } from '../../core/api/recordings.ts'
import type { Tone } from '../ui/theme.ts'

export const STATES: Record<PaneState, { word: string; tone: Tone }> = {
  working: { word: 'Working', tone: 'accent' },
  blocked: { word: 'Blocked', tone: 'amber' },
  failed: { word: 'Failed', tone: 'red' },
  idle: { word: 'Idle', tone: 'neutral' },
  paused: { word: 'Paused', tone: 'neutral' },
  unknown: { word: 'Running', tone: 'neutral' },
  exited: { word: 'Exited', tone: 'neutral' },
}

export const startOf = (lane: Lane) => lane.spans[0]?.from ?? 0
export const endOf = (lane: Lane) => lane.spans.at(-1)?.to ?? 0

export function stateAt(lane: Lane, at: number): PaneState {
  const span = lane.spans.findLast(({ from }) => from <= at)
  return span && (at < span.to || (lane.live && span === lane.spans.at(-1))) ? span.state : 'exited'
}

export const gapAt = (lane: Lane, at: number) =>
  lane.gaps.find(({ started_at, ended_at }) => started_at <= at && at < (ended_at ?? Infinity))
