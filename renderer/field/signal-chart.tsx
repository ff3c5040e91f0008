import { useEffect, useRef } from 'react'
import Plot from 'uplot'
import 'uplot/dist/uPlot.min.css'
import { useTheme } from '../ui/theme.ts'
import styles from './field.module.css'

const COLOURS = ['--accent', '--green', '--amber', '--red', '--text-muted']
const LEGEND_PX = 30

interface SignalChartProps {
  signals: string[]
  times: number[]
  series: number[][]
}

function optionsFor(signals: string[], box: HTMLElement): Plot.Options {
  const token = (name: string) => getComputedStyle(box).getPropertyValue(name)
  const rule = { stroke: token('--line'), width: 1 }
  const axis = { stroke: token('--text-faint'), font: `11px ${token('--font')}`, grid: rule, ticks: rule }
  const clock = (at: number) => new Date(at).toLocaleTimeString([], { timeStyle: 'short' })
  return {
    width: box.clientWidth,
    height: box.clientHeight - LEGEND_PX,
    ms: 1,
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_plot, _low, high) => [0, Math.max(1, high)] } },
    axes: [
      {
        ...axis,
        size: 28,
        incrs: [1, 2, 5, 10, 15, 30, 60, 180, 360].map((minutes) => minutes * 60_000),
        space: 70,
        values: (_plot, ticks) => ticks.map(clock),
      },
      { ...axis, size: 40 },
    ],
    series: [
      { label: 'time', value: (_plot, at) => (at ? new Date(at).toLocaleTimeString() : '') },
      ...signals.map((label, index) => ({
        label,
        width: 1.5,
        stroke: token(COLOURS[index % COLOURS.length]!),
        dash: index < COLOURS.length ? [] : [4, 4],
        points: { show: false },
        value: (_plot: Plot, strength: number | null) => strength?.toFixed(2) ?? '',
      })),
    ],
  }
}

export default function SignalChart({ signals, times, series }: SignalChartProps) {
  const box = useRef<HTMLDivElement>(null)
  const plot = useRef<Plot>(undefined)
  const theme = useTheme()
  const names = JSON.stringify(signals)
  useEffect(() => {
    const element = box.current!
    const made = (plot.current = new Plot(optionsFor(JSON.parse(names), element), [], element))
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: element.clientHeight - LEGEND_PX }),
    )
    observer.observe(element)
    return () => {
      observer.disconnect()
      made.destroy()
    }
  }, [names, theme])
  useEffect(() => plot.current!.setData([times, ...series]), [times, series, names, theme])
  const peaks = signals.map(
    (signal, index) => `${signal} peaked at ${Math.max(...series[index]!).toFixed(2)}`,
  )
  return (
    <div
      ref={box}
      className={styles.chart}
      role="img"
      aria-label={`Signals over time: ${peaks.join(', ')}`}
    />
  )
}
