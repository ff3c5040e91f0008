import { GitMerge, GitPullRequestArrow, Send } from 'lucide-react'
import { useReducer, useState } from 'react'
import { count } from '../../core/api/count.ts'
import { HOOK_CHECKS } from '../../core/api/hook-checks.ts'
import type { Branch, MergePreview } from '../../core/api/landing.ts'
import { listed } from '../../core/api/listed.ts'
import { messageOf } from '../../core/api/refusal.ts'
import { DiffView } from '../diff/diff-view.tsx'
import { LineCounts } from '../diff/line-counts.tsx'
import { useAnswer } from '../host/answer.ts'
import { call } from '../host/connection.ts'
import { useRow, useSomeRow } from '../host/view.ts'
import { showPage } from '../shell/navigation.ts'
import { ActionButton } from '../ui/action-button.tsx'
import { Button } from '../ui/button.tsx'
import { confirm, Field, openDialog } from '../ui/dialog.tsx'
import { FormDialog } from '../ui/form-dialog.tsx'
import { Notice } from '../ui/notice.tsx'
import sheet from '../ui/sheet.module.css'
import { toast } from '../ui/toasts.tsx'
import { WithCode } from '../ui/with-code.tsx'
import { useIsRunHeld } from './held-run.ts'
import styles from './runs.module.css'

/** Of a failed check's output. */
const OUTPUT_LINE_COUNT = 20

function PullRequest({ run }: { run: string }) {
  const open = async (text: (name: string) => string | undefined) => {
    const params = { run, title: text('title'), remote: text('remote'), draft: text('draft') !== undefined }
    const { url, warnings = [] } = await call('branch.pull_request', params)
    toast([`The pull request is at ${url}`, ...warnings].join('\n'))
  }
  return (
    <FormDialog
      title="Open a pull request"
      draftKey={`pull-request/${run}`}
      action="Push and open"
      submit={open}
    >
      <p className="muted">
        Flock pushes what has landed with your own <code>git</code>, and opens the pull request with{' '}
        <code>gh</code>. Its description lists the checks and votes.
      </p>
      <Field label="Title">
        <input name="title" autoComplete="off" placeholder="Taken from the claims" />
      </Field>
      <Field label="Remote">
        <input name="remote" autoComplete="off" placeholder="The one that you push to" />
      </Field>
      <label className={sheet.row}>
        <input type="checkbox" name="draft" /> Open it as a draft
      </label>
    </FormDialog>
  )
}

/** Whether a landed claim of `run` is frozen, which stops its merge and its pull request. */
export const useHasFrozenLanding = (run: string) =>
  useSomeRow('claims', (claim) => claim.run === run && claim.state === 'committed' && claim.freeze !== null)

export function PullRequestButton({ run }: { run: string }) {
  return (
    <Button
      small
      icon={GitPullRequestArrow}
      disabled={useHasFrozenLanding(run)}
      onClick={() => openDialog(<PullRequest run={run} />)}
    >
      Pull request…
    </Button>
  )
}

function TargetChoice({ preview, choose }: { preview: MergePreview; choose(branch: string): void }) {
  return (
    <label className={`${sheet.row} muted`}>
      into
      <select
        className={styles.target}
        value={preview.target?.branch ?? ''}
        onChange={(event) => choose(event.target.value)}
      >
        {!preview.target && <option value="">Choose a branch</option>}
        {preview.branches.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  )
}

interface MergeFailureProps {
  branch: Branch
  into: string
  reason: string
  /** The command of the check that failed, unless this is a conflict. */
  check?: string
  dismiss(check: string): Promise<void>
}

/** A conflict or a failed check. An update from the target gives it to an agent of the run. */
function MergeFailure({ branch, into, reason, check, dismiss }: MergeFailureProps) {
  const [summary, ...output] = reason.split('\n')
  const send = async () => {
    const from = into === branch.base ? undefined : into
    const { message } = await call('branch.update', { run: branch.id, from })
    toast(message.split('\n').at(-1) ?? '')
  }
  const confirmDismissal = async (command: string) => {
    const body = `${into} will get a tree that has not passed: ${command}`
    if (await confirm({ title: 'Merge without this check?', body, action: 'Merge without it', danger: true }))
      await dismiss(command)
  }
  const actions = (
    <>
      {check !== HOOK_CHECKS.merge && (
        <ActionButton icon={Send} disabled={branch.updating} run={send}>
          {branch.updating ? 'Sending…' : 'Send to the agent'}
        </ActionButton>
      )}
      {check && <ActionButton run={() => confirmDismissal(check)}>Dismiss…</ActionButton>}
    </>
  )
  return (
    <>
      <Notice tone="red" role="alert" action={actions}>
        <WithCode text={`${summary} Nothing has changed.`} />
      </Notice>
      {output.length > 0 && (
        <pre className={`${sheet.code} ${sheet.prose}`}>{output.slice(-OUTPUT_LINE_COUNT).join('\n')}</pre>
      )}
    </>
  )
}

function describeChecks({ checks }: MergePreview): string {
  if (checks.length === 0) return 'No claim has a check, so the merged tree is not checked.'
  return `The merged tree must first pass ${listed(
    checks.map((command) => `\`${command}\``),
    3,
  )}.`
}

/** Merge names the tip and the target that were previewed, so nothing that changes meanwhile is merged unseen. */
function MergePage({ run }: { run: string }) {
  const branch = useRow('branches', run)
  const [into, setInto] = useState<string>()
  const [reloadCount, reload] = useReducer((previous: number) => previous + 1, 0)
  const [refusal, setRefusal] = useState<string>()
  const [dismissed, setDismissed] = useState<string[]>([])
  const [acceptedDropped, acceptDropped] = useState<string>()
  const answer = useAnswer('diff.run', { run, into }, reloadCount)
  const isFrozen = useHasFrozenLanding(run)
  const isHeld = useIsRunHeld(run)
  if (!branch) return null
  const preview = answer.value
  const target = preview?.target ?? undefined
  const isStale = preview !== undefined && preview.tip !== branch.tip
  const isMerged = target !== undefined && preview?.from === preview?.to
  const conflicts = preview?.conflicts ?? []
  const failure =
    target && conflicts.length > 0
      ? { into: target.branch, reason: `This conflicts with ${target.branch} in ${listed(conflicts)}.` }
      : branch.merge_failure?.into === target?.branch && branch.merge_failure
  const include_dropped = preview?.dropped !== undefined && preview.dropped === acceptedDropped
  // A dismissal holds only for the merge that it starts, and for further dismissals of that one.
  const merge = async (dismiss: string[] = []) => {
    setRefusal(undefined)
    setDismissed(dismiss)
    try {
      toast(
        `Merged into ${(await call('branch.merge', { run, tip: preview?.tip, target, dismiss, include_dropped })).into}.`,
      )
    } catch (error) {
      setRefusal(messageOf(error))
    }
    reload()
  }
  const choose = (name: string) => {
    setRefusal(undefined)
    setInto(name)
  }
  return (
    <div className={sheet.sheet}>
      <div className={`${sheet.head} ${styles.ruled}`}>
        <div className={sheet.row}>
          <p className={`${sheet.grow} muted`} role="status">
            <code>{branch.branch}</code>: {count(branch.landed.length, 'claim')}
            {isMerged
              ? `. ${target.branch} has all of it.`
              : preview && `, ${count(preview.total.files, 'file')}`}
          </p>
          {preview && !isMerged && <LineCounts {...preview.total} />}
          {preview && <TargetChoice preview={preview} choose={choose} />}
          <PullRequestButton run={run} />
          <ActionButton
            icon={GitMerge}
            variant="primary"
            disabled={
              !target ||
              isFrozen ||
              isHeld ||
              isMerged ||
              isStale ||
              conflicts.length > 0 ||
              (preview?.dropped !== undefined && !include_dropped)
            }
            run={() => merge()}
          >
            {branch.merging ? 'Checking…' : 'Merge'}
          </ActionButton>
        </div>
        {preview && target && !isMerged && !failure && (
          <p className={sheet.small}>
            <WithCode text={describeChecks(preview)} />
          </p>
        )}
        {isStale && (
          <Notice
            tone="accent"
            role="alert"
            action={
              <Button small onClick={() => (setRefusal(undefined), reload())}>
                Show it all
              </Button>
            }
          >
            More has landed since this preview.
          </Notice>
        )}
        {failure && !isStale && (
          <MergeFailure branch={branch} {...failure} dismiss={(check) => merge([...dismissed, check])} />
        )}
        {preview?.dropped && (
          <Notice
            action={
              <label className={sheet.row}>
                <input
                  type="checkbox"
                  checked={include_dropped}
                  onChange={(event) => acceptDropped(event.target.checked ? preview.dropped : undefined)}
                />{' '}
                Merge those too
              </label>
            }
          >
            {preview.dropped}
          </Notice>
        )}
        {refusal && !(failure && refusal.startsWith(failure.reason)) && (
          <Notice tone="red" role="alert">
            <WithCode text={refusal} />
          </Notice>
        )}
        {preview?.warnings.map((warning) => (
          <Notice key={warning}>
            <WithCode text={warning} />
          </Notice>
        ))}
      </div>
      <DiffView answer={answer} empty="There is nothing to merge" />
    </div>
  )
}

export const showMerge = (run: string) => showPage(`Merge run ${run}`, <MergePage run={run} />, 'wide')
