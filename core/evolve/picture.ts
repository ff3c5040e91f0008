import type { Replay } from './replay.ts'

const WIDTH = 56
const MAX_LANES = 40

const LEGEND = '█ work   ▒ work that was done again   · waiting on its claim'

export function seconds(ms: number): string {
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${(ms / 60_000).toFixed(1)} min`
}

function lanes({ spans }: Replay, names: string[], scale: number): string[] {
  const width = Math.max(...names.map((name) => name.length))
  return names.map((name) => {
    const cells = Array<string>(WIDTH).fill(' ')
    for (const { start, work_end, end, ended } of spans.filter(({ task }) => task === name)) {
      const [from = 0, worked = 0, to = 0] = [start, work_end, end].map((time) => Math.round(time * scale))
      cells
        .fill('·', worked, to)
        .fill(ended === 'accepted' ? '█' : '▒', Math.min(from, WIDTH - 1), Math.max(worked, from + 1))
    }
    return `  ${name.padEnd(width)} │${cells.join('').trimEnd()}`
  })
}

/** One episode as the flock is and as it would be, on one scale of time. */
export function picture(before: Replay, after: Replay): string {
  const names = [...new Set([...before.spans, ...after.spans].map(({ task }) => task))].slice(0, MAX_LANES)
  const scale = WIDTH / Math.max(1, before.duration_ms, after.duration_ms)
  const part = (title: string, one: Replay) => [
    `${title}: ${one.complete ? seconds(one.duration_ms) : 'never finished'}, conflicts ${one.conflicts}, retries ${one.retries}`,
    ...lanes(one, names, scale),
  ]
  return [...part('Before', before), ...part('After', after), LEGEND].join('\n')
}
