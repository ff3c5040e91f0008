import { FileDiff, TriangleAlert } from 'lucide-react'
import { lazy, Suspense } from 'react'
import { count } from '../../core/api/count.ts'
import type { Diff } from '../../core/api/landing.ts'
import type { Answer } from '../host/answer.ts'
import { EmptyState } from '../ui/empty-state.tsx'
import { Notice } from '../ui/notice.tsx'
import type { DiffListProps } from './diff-list.tsx'

const DiffList = lazy(() => import('./diff-list.tsx'))

const READING = <EmptyState title="Reading the diff…" />

interface DiffViewProps extends Omit<DiffListProps, 'diff'> {
  answer: Answer<Diff>
  /** What it means that no file changed. */
  empty: string
}

export function DiffView({ answer: { value: diff, problem }, empty, ...rest }: DiffViewProps) {
  if (problem) {
    return (
      <EmptyState icon={TriangleAlert} title="There is no diff to show">
        {problem}
      </EmptyState>
    )
  }
  if (!diff) return READING
  if (diff.files.length === 0) return <EmptyState icon={FileDiff} title={empty} />
  return (
    <Suspense fallback={READING}>
      {diff.total.files > diff.files.length && (
        <Notice>
          These are the first {diff.files.length.toLocaleString('en')} of {count(diff.total.files, 'file')}.
        </Notice>
      )}
      <DiffList diff={diff} {...rest} />
    </Suspense>
  )
}
