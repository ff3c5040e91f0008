import { ChartNoAxesColumn } from 'lucide-react'
import type { Measure } from '../../core/api/metrics.ts'
import { useAnswer } from '../host/answer.ts'
import { useRows } from '../host/view.ts'
import type { Feature } from '../shell/feature.ts'
import { showPage } from '../shell/navigation.ts'
import { Notice } from '../ui/notice.tsx'
import { shortDuration } from '../ui/relative-time.tsx'
import sheet from '../ui/sheet.module.css'

function figureOf({ value, unit }: Measure): string {
  if (value === null) return 'no data yet'
  if (unit === 'ms') return value < 120_000 ? `${(value / 1000).toFixed(1)} s` : shortDuration(value)
  return value.toLocaleString('en', {
    style: unit === 'share' ? 'percent' : 'decimal',
    maximumFractionDigits: 2,
  })
}

function MetricsPage() {
  const { value: metrics, problem } = useAnswer('protocol.metrics', {}, useRows('claims'))
  if (!metrics) return problem && <Notice tone="red">{problem}</Notice>
  return (
    <div className={sheet.sections}>
      <p className="muted">
        How well claims get checked and decided, over everything in the journal. <code>flk audit</code>{' '}
        verifies the journal itself.
      </p>
      <table className={sheet.table}>
        <thead>
          <tr>
            <th>Measure</th>
            <th>Value</th>
            <th>What was counted</th>
          </tr>
        </thead>
        <tbody>
          {Object.entries(metrics).map(([name, measure]) => (
            <tr key={name}>
              <th scope="row">
                {measure.label}
                <div className={`${sheet.code} faint`}>{name}</div>
              </th>
              <td className={measure.value === null ? 'faint truncate' : 'truncate'}>{figureOf(measure)}</td>
              <td className="muted">{measure.basis}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

export const metricsFeature: Feature = {
  commands: [
    {
      id: 'metrics.open',
      title: 'Show protocol metrics',
      group: 'Claims',
      icon: ChartNoAxesColumn,
      run: () => showPage('Protocol metrics', <MetricsPage />),
    },
  ],
}
