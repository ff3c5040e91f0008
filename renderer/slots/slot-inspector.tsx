import { Pencil, Plus } from 'lucide-react'
import { useState } from 'react'
import { parseJson } from '../../core/api/bounded-json.ts'
import type { RunRow } from '../../core/api/runs.ts'
import type { Slot } from '../../core/api/slots.ts'
import { LAST_OBSERVATION } from '../../core/engine/blackboard.ts'
import { call } from '../host/connection.ts'
import { useReplaying, useRow, useRows } from '../host/view.ts'
import { Button, IconButton } from '../ui/button.tsx'
import { Field, openDialog } from '../ui/dialog.tsx'
import { EmptyState } from '../ui/empty-state.tsx'
import { FormDialog } from '../ui/form-dialog.tsx'
import { useDraftField } from '../ui/form-drafts.ts'
import { Notice } from '../ui/notice.tsx'
import { Panel } from '../ui/panel.tsx'
import { RelativeTime } from '../ui/relative-time.tsx'
import sheet from '../ui/sheet.module.css'
import styles from './slots.module.css'

const SLOTS_SHOWN = 100
const MAX_SHOWN_LENGTH = 4000

const pretty = (value: unknown) => JSON.stringify(value, null, 2)

/** It writes only over the version that the developer has seen. With no `slot`, it makes a new one. */
function SlotEditor({ slot, run }: { slot?: Slot; run?: string }) {
  const now = useRow('slots', slot?.id)
  const draftKey = slot ? `slot/${slot.id}` : `new-slot/${run}`
  const [version, setVersion] = useDraftField(draftKey, 'version', slot?.version ?? 0)
  const save = async (text: (name: string) => string | undefined) =>
    call('slot.set', {
      name: slot?.name ?? text('name') ?? '',
      value: parseJson(text('value') ?? ''),
      if_version: version,
      run: slot?.run ?? run,
    })
  return (
    <FormDialog
      title={slot ? `Edit ${slot.name}` : 'New slot'}
      draftKey={draftKey}
      action="Save"
      submit={save}
    >
      {!slot && (
        <Field label="Name">
          <input name="name" required autoComplete="off" spellCheck={false} />
        </Field>
      )}
      <Field label="Value, as JSON">
        <textarea
          name="value"
          className={sheet.code}
          rows={10}
          required
          spellCheck={false}
          defaultValue={slot && pretty(slot.value)}
          // A draft that is reopened later must still name the version that it was based on.
          onChange={() => setVersion(version)}
        />
      </Field>
      {slot?.schema && (
        <details>
          <summary className={sheet.small}>Its schema</summary>
          <pre className={sheet.prose}>{pretty(slot.schema)}</pre>
        </details>
      )}
      {now && now.version !== version && (
        <Notice
          role="status"
          action={
            <Button small onClick={() => setVersion(now.version)}>
              Write over that
            </Button>
          }
        >
          It has changed meanwhile, to version {now.version}: {JSON.stringify(now.value).slice(0, 300)}
        </Notice>
      )}
    </FormDialog>
  )
}

function SlotItem({ slot }: { slot: Slot }) {
  const text = pretty(slot.value)
  const replaying = useReplaying()
  return (
    <li aria-label={slot.name}>
      <div>
        <strong className="truncate">{slot.name}</strong>
        <small className="truncate">
          {slot.at === null ? (
            'not set'
          ) : (
            <>
              v{slot.version} · {slot.writer ?? 'you'} · <RelativeTime at={slot.at} bare />
            </>
          )}
        </small>
        <IconButton
          icon={Pencil}
          label={`Edit ${slot.name}`}
          data-row
          disabled={replaying || slot.name === LAST_OBSERVATION}
          onClick={() => openDialog(<SlotEditor slot={slot} />)}
        />
      </div>
      {slot.at !== null && (
        <pre tabIndex={0}>
          {text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text}
        </pre>
      )}
    </li>
  )
}

/** The blackboard of one of `runs`, the first at first, with the slots that all runs share. */
export function SlotInspector({ runs, className }: { runs: RunRow[]; className?: string }) {
  const [chosen, choose] = useState<string>()
  const [filter, setFilter] = useState('')
  const run = chosen ?? runs[0]?.id
  const all = useRows('slots').filter((slot) => slot.run === run || slot.run === null)
  const slots = all.filter(({ name }) => name.includes(filter))
  const replaying = useReplaying()
  const add = (
    <IconButton
      icon={Plus}
      label="New slot"
      disabled={replaying}
      onClick={() => openDialog(<SlotEditor run={run} />)}
    />
  )
  return (
    <Panel title="Blackboard slots" actions={add} className={className}>
      <div className={styles.slots}>
        {runs.length > 1 && (
          <select aria-label="Run" value={run} onChange={(event) => choose(event.target.value)}>
            {runs.map(({ id, name }) => (
              <option key={id} value={id}>
                {name} ({id})
              </option>
            ))}
          </select>
        )}
        {(all.length > SLOTS_SHOWN || filter) && (
          <input
            aria-label="Filter slots"
            placeholder={`Filter: ${SLOTS_SHOWN} of ${all.length} are shown`}
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
        )}
        {all.length === 0 && (
          <EmptyState title="No slots yet">
            Tasks hand each other data through slots. Declare one under <code>[slot]</code> in the flock file,
            or add one here.
          </EmptyState>
        )}
        <ul>
          {slots.slice(0, SLOTS_SHOWN).map((slot) => (
            <SlotItem key={slot.id} slot={slot} />
          ))}
        </ul>
      </div>
    </Panel>
  )
}
