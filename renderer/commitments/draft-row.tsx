import { Trash2 } from 'lucide-react'
import type { Claim } from '../../core/api/claims.ts'
import { Badge } from '../ui/badge.tsx'
import { IconButton } from '../ui/button.tsx'
import sheet from '../ui/sheet.module.css'
import { describeOrigin, setDraftText, type LocatedDraft } from './draft-comments.ts'

/** An unsent comment, outside the diff. */
export function DraftRow({ claim, draft, location }: LocatedDraft & { claim: Claim }) {
  return (
    <div className={sheet.row}>
      {location === null && (
        <Badge
          tone="amber"
          title="Its line has changed or is gone. It is sent with the text that the line had."
        >
          Outdated
        </Badge>
      )}
      <span className={`${sheet.code} muted truncate`} title={draft.quote}>
        {location ? `${location.path}:${location.line}` : describeOrigin(draft)}
      </span>
      <span className={`${sheet.grow} truncate`} title={draft.text}>
        {draft.text}
      </span>
      <IconButton icon={Trash2} label="Delete the comment" onClick={() => setDraftText(claim, draft, '')} />
    </div>
  )
}
