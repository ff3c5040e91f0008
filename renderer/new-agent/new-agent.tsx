import { useState } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { KnownAgent } from '../../core/api/agents.ts'
import { splitCommaList } from '../../core/api/listed.ts'
import type { Preparation } from '../../core/api/runs.ts'
import { useAnswer } from '../host/answer.ts'
import { call } from '../host/connection.ts'
import { rowsOf, watchRows } from '../host/view.ts'
import { revealPane, useNavigation } from '../shell/navigation.ts'
import { Field } from '../ui/dialog.tsx'
import { FormDialog } from '../ui/form-dialog.tsx'
import { useDraftField } from '../ui/form-drafts.ts'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import styles from './new-agent.module.css'

/** A pane that took longer than this to appear, as after a long setup, no longer takes the keyboard. */
const REVEAL_WITHIN_MS = 15_000

/** The agents last chosen, and a prompt that was not sent. */
const useChoice = create(persist(() => ({ agents: [] as string[], prompt: '' }), { name: 'flock.new-agent' }))

function revealFirstPane(run: string): void {
  const from = useNavigation.getState()
  const look = () => {
    const pane = rowsOf('tasks').find((task) => task.run === run && task.pane)?.pane
    if (!pane) return
    stop()
    if (useNavigation.getState().page === from.page) revealPane(pane)
  }
  const stop = watchRows('tasks', look)
  setTimeout(stop, REVEAL_WITHIN_MS)
  look()
}

function AgentChoice({ known, chosen }: { known: KnownAgent[]; chosen: string[] }) {
  const [several, setSeveral] = useState(chosen.length > 1)
  const pick = (name: string, on: boolean) => {
    const others = several ? chosen.filter((other) => other !== name) : []
    useChoice.setState({ agents: on ? [...others, name] : others })
  }
  return (
    <div className={sheet.row}>
      <div className={styles.agents} role={several ? 'group' : 'radiogroup'} aria-label="Agent">
        {known.map(({ name, path }) => (
          <label key={name} title={path ?? `${name} is not installed`}>
            <input
              type={several ? 'checkbox' : 'radio'}
              name={several ? undefined : 'agent'}
              disabled={!path}
              checked={chosen.includes(name)}
              onChange={(event) => pick(name, event.target.checked)}
            />
            {name}
          </label>
        ))}
      </div>
      <label
        className={`${sheet.row} ${sheet.small}`}
        title="Give the prompt to several, and keep the best claim"
      >
        <input
          type="checkbox"
          checked={several}
          onChange={(event) => {
            setSeveral(event.target.checked)
            useChoice.setState({ agents: chosen.slice(0, 1) })
          }}
        />
        Compare several
      </label>
    </div>
  )
}

function PreparationFields({ setup, copy, cache, check, source }: Preparation & { source: string }) {
  const fixed = source === 'flock.toml'
  const input = { className: sheet.code, autoComplete: 'off', spellCheck: false, readOnly: fixed }
  return (
    <details className={styles.preparation} open={source === 'suggested'}>
      <summary className="truncate">
        Preparation{' '}
        <span className="faint">
          {source === 'suggested'
            ? 'suggested from this repository, and asked only once'
            : `${check ? `checked by ${check}` : 'no check'}${fixed ? ', from flock.toml' : ''}`}
        </span>
      </summary>
      <div>
        <Field label="Setup">
          <input name="setup" defaultValue={setup} placeholder="Prepares each worktree" {...input} />
        </Field>
        <Field label="Files to copy">
          <input
            name="copy"
            defaultValue={copy.join(', ')}
            placeholder="Ignored files, with commas"
            {...input}
          />
        </Field>
        <Field label="Check">
          <input name="check" defaultValue={check} placeholder="Must pass on each claim" {...input} />
        </Field>
        <Field label="Caches to keep">
          <input
            name="cache"
            defaultValue={cache.join(', ')}
            placeholder="Ignored paths that may stay between checks"
            {...input}
          />
        </Field>
      </div>
    </details>
  )
}

export function NewAgent({ workspace }: { workspace: string }) {
  const known = useAnswer('agent.list', {})
  const preparation = useAnswer('preparation.get', { workspace })
  const choice = useChoice()
  const draftKey = `new-agent/${workspace}`
  const [wantsWorktree, setWorktree] = useDraftField<boolean>(draftKey, 'worktree', true)
  const installed = known.value?.filter(({ path }) => path).map(({ name }) => name) ?? []
  const remembered = choice.agents.filter((name) => installed.includes(name))
  const agents = remembered.length > 0 ? remembered : installed.slice(0, 1)
  const worktree = wantsWorktree || agents.length > 1
  const problem = known.problem ?? preparation.problem

  const start = async (text: (name: string) => string | undefined) => {
    const prompt = choice.prompt.trim()
    if (!prompt && !worktree)
      return revealPane((await call('agent.start', { agent: agents[0]!, cwd: workspace })).id)
    if (preparation.value?.source !== 'flock.toml') {
      const paths = { copy: splitCommaList(text('copy')), cache: splitCommaList(text('cache')) }
      await call('preparation.set', { workspace, setup: text('setup'), check: text('check'), ...paths })
    }
    const run = await call('run.new', { workspace, agents, prompt, worktree, branch: text('branch') })
    useChoice.setState({ prompt: '' })
    revealFirstPane(run.id)
  }
  return (
    <FormDialog
      title="New agent"
      draftKey={draftKey}
      action={agents.length > 1 ? `Start ${agents.length} rivals` : 'Start'}
      disabled={agents.length === 0 || !preparation.value}
      submit={start}
    >
      <textarea
        className={styles.prompt}
        aria-label="Prompt"
        placeholder={
          worktree ? 'What should it do?' : 'What should it do? Leave this empty to just open the agent.'
        }
        required={worktree}
        value={choice.prompt}
        onChange={(event) => useChoice.setState({ prompt: event.target.value })}
      />
      {known.value && <AgentChoice known={known.value} chosen={agents} />}
      {known.value && installed.length === 0 && (
        <Notice>
          None of these agents is on your PATH. Install one; <code>flk doctor</code> says what Flock finds.
        </Notice>
      )}
      <div className={sheet.row}>
        <label className={sheet.row}>
          <input
            type="checkbox"
            checked={worktree}
            disabled={agents.length > 1}
            onChange={(event) => setWorktree(event.target.checked)}
          />
          Work in a fresh worktree
        </label>
        <input
          name="branch"
          className={sheet.grow}
          aria-label="Branch"
          placeholder="Branch name (optional)"
          autoComplete="off"
          spellCheck={false}
        />
      </div>
      {preparation.value && <PreparationFields {...preparation.value} />}
      {problem && <Notice tone="red">{problem}</Notice>}
    </FormDialog>
  )
}
