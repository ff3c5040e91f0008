import { useState } from 'react'
import type { ClaimTrace } from '../../core/api/claims.ts'
import { count } from '../../core/api/count.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { WithCode } from '../ui/with-code.tsx'
import styles from './trace.module.css'

const LATEST_SHOWN = 200

interface DiagramProps {
  trace: ClaimTrace
  /** The ids of the messages that contradict each other. */
  contradictory: Set<string>
}

/** A lane for each participant and a row for each message. A screen reader hears it as a list. */
export function SequenceDiagram({ trace: { participants, steps }, contradictory }: DiagramProps) {
  const [all, setAll] = useState(false)
  const first = all ? 0 : Math.max(0, steps.length - LATEST_SHOWN)
  const lanes = new Map(participants.map(({ id }, lane) => [id, lane]))
  const place = (lane: number) => `${(100 * lane) / participants.length}%`
  const nameOf = (id: string) => participants[lanes.get(id) ?? -1]?.name ?? id
  return (
    <div className={styles.diagram} style={{ '--lanes': participants.length } as object}>
      <div className={styles.names} aria-hidden>
        {participants.map(({ id, name }) => (
          <span key={id} className="truncate" title={name}>
            {name}
          </span>
        ))}
      </div>
      {first > 0 && (
        <Button small variant="ghost" onClick={() => setAll(true)}>
          Show {count(first, 'earlier message')}
        </Button>
      )}
      <ol aria-label="Messages in order">
        {steps.slice(first).map(({ message, state }, index) => {
          const from = lanes.get(message.sender) ?? 0
          const tone = message.rejected || contradictory.has(message.id) ? 'red' : 'neutral'
          return (
            <li key={message.id} data-tone={tone} data-refused={message.rejected !== null}>
              <div className={styles.lanes} aria-hidden>
                {message.recipients.map((id) => {
                  const to = lanes.get(id) ?? from
                  const style = { left: place(Math.min(from, to) + 0.5), width: place(Math.abs(to - from)) }
                  return to !== from && <i key={id} style={style} data-to={to < from ? 'left' : 'right'} />
                })}
                <b style={{ left: place(from + 0.5) }} />
              </div>
              <p>
                <span className="visually-hidden">
                  {message.sender_name} to {message.recipients.map(nameOf).join(', ')}:{' '}
                </span>
                <span className="muted">{message.id}</span> <strong>{message.kind}</strong>{' '}
                <WithCode text={message.text} />
                {message.rejected && <em> Refused: {message.rejected.why}</em>}
              </p>
              {state !== steps[first + index - 1]?.state && <Badge>→ {state}</Badge>}
            </li>
          )
        })}
      </ol>
    </div>
  )
}
