import { TriangleAlert } from 'lucide-react'
import { Component, type ReactNode } from 'react'
import { messageOf } from '../../core/api/refusal.ts'
import { Button } from '../ui/button.tsx'
import { EmptyState } from '../ui/empty-state.tsx'

/** A fault in one panel leaves the rest of the window, and above all the panes, working. */
export class FaultBoundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {}

  static getDerivedStateFromError(error: unknown) {
    return { fault: messageOf(error) }
  }

  override componentDidCatch(error: unknown): void {
    reportError(error)
  }

  override render() {
    if (this.state.fault === undefined) return this.props.children
    const retry = <Button onClick={() => this.setState({ fault: undefined })}>Try again</Button>
    return (
      <EmptyState icon={TriangleAlert} title="This part of the window failed" actions={retry}>
        {this.state.fault}
      </EmptyState>
    )
  }
}
