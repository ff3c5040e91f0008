import { count } from '../../core/api/count.ts'
import { useAnswer } from '../host/answer.ts'
import { call } from '../host/connection.ts'
import { useReturns } from '../shell/returns.ts'
import { showSide } from '../shell/sides.ts'
import { Field } from '../ui/dialog.tsx'
import { FormDialog } from '../ui/form-dialog.tsx'
import { useDraftField } from '../ui/form-drafts.ts'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { WithCode } from '../ui/with-code.tsx'
import styles from './runs.module.css'

const TASKS_PREVIEWED = 100

export function RunFlockFile({ workspace }: { workspace: string }) {
  const draftKey = `run/${workspace}`
  const [name, setName] = useDraftField<string>(draftKey, 'file', 'flock.toml')
  const file = /^(\/|[a-z]:[\\/])/i.test(name) ? name : `${workspace}/${name}`
  const returnCount = useReturns()
  const { value: preview, problem } = useAnswer('run.preview', { file }, returnCount)
  const needsApproval = preview !== undefined && preview.awaiting_approval > 0
  const automatic = useAnswer(
    'run.preview',
    needsApproval ? { file, approve: 'auto' } : undefined,
    returnCount,
  )
  const start = async (text: (name: string) => string | undefined) => {
    await call('run.start', { file, approve: text('auto') ? 'auto' : undefined })
    showSide('right')
  }
  return (
    <FormDialog title="Run a flock file" draftKey={draftKey} action="Run" disabled={!preview} submit={start}>
      <Field
        label="File"
        hint={
          problem && (
            <>
              <code>flk init</code> writes a first flock file for this repository.
            </>
          )
        }
      >
        <input value={name} spellCheck={false} onChange={(event) => setName(event.target.value)} />
      </Field>
      {problem && (
        <Notice tone="red" role="alert">
          {problem}
        </Notice>
      )}
      {preview && (
        <>
          <ul className={styles.preview} aria-label="Tasks" tabIndex={0}>
            {preview.tasks.slice(0, TASKS_PREVIEWED).map(({ name: task, goal, needs }) => (
              <li key={task}>
                <strong className="truncate">{task}</strong>
                <span className="muted truncate" title={goal}>
                  {goal}
                </span>
                <span className="faint truncate">{needs.length > 0 && `needs ${needs.join(', ')}`}</span>
              </li>
            ))}
            {preview.tasks.length > TASKS_PREVIEWED && (
              <li className="faint">{(preview.tasks.length - TASKS_PREVIEWED).toLocaleString('en')} more</li>
            )}
          </ul>
          <p role="status">
            {count(preview.tasks.length, 'task')}, of which {preview.awaiting_approval || 'none'} will wait
            for your approval.
          </p>
          {needsApproval && (
            <label className={sheet.row}>
              <input type="checkbox" name="auto" disabled={!automatic.value} /> Approve automatically, once
              checks and reviews pass
            </label>
          )}
          {automatic.problem && (
            <p className={sheet.small}>
              <WithCode text={automatic.problem} />
            </p>
          )}
        </>
      )}
    </FormDialog>
  )
}

export function AddTask({ run }: { run: string }) {
  const agents = useAnswer('agent.list', {}).value?.filter(({ path }) => path) ?? []
  const draftKey = `add-task/${run}`
  const [agent, setAgent] = useDraftField<string>(draftKey, 'agent', '')
  const add = (text: (name: string) => string | undefined) => {
    const work = agent
      ? { agent, prompt: text('goal') }
      : { run: text('goal'), worktree: Boolean(text('worktree')) }
    const needs = text('needs')?.match(/[^\s,]+/g) ?? []
    return call('task.add', { run, name: text('name') ?? '', definition: { ...work, needs } })
  }
  return (
    <FormDialog title="Add a task" draftKey={draftKey} action="Add" submit={add}>
      <Field label="Name">
        <input name="name" required autoComplete="off" spellCheck={false} />
      </Field>
      <Field label="Done by">
        <select value={agent} onChange={(event) => setAgent(event.target.value)}>
          <option value="">A shell command</option>
          {agents.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      <Field label={agent ? 'Prompt' : 'Command'}>
        <textarea name="goal" rows={3} required className={agent ? '' : sheet.code} />
      </Field>
      <Field label="Needs" hint="The tasks that must be accepted first, with commas between them.">
        <input name="needs" autoComplete="off" spellCheck={false} />
      </Field>
      {!agent && (
        <label className={sheet.row}>
          <input type="checkbox" name="worktree" /> Work in a worktree, and end in a claim
        </label>
      )}
    </FormDialog>
  )
}
