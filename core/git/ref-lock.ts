import { GitError, type Git } from './git.ts'

export interface RefUpdate {
  ref: string
  /** Undefined where the ref must not exist. */
  from: string | undefined
  to: string
  /** For the reflog. */
  reason: string
}

/**
 * Locks a ref, runs `action`, and moves the ref only if that succeeds. If the ref is locked or not at `from`,
 * `action` does not run. Git releases the lock when its input ends, also if the host is killed.
 */
export async function withRefLock(git: Git, update: RefUpdate, action: () => Promise<void>): Promise<void> {
  const { ref, from, to, reason } = update
  const child = await git.spawn(['update-ref', '-m', reason, '--stdin'])
  let [stdout, stderr] = ['', '']
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text))
  const exited = new Promise<number | null>((resolve) => child.on('close', resolve))
  const locked = new Promise<'locked'>((resolve) => {
    child.stdout.on('data', (text: Buffer) => (stdout += text).includes('prepare: ok') && resolve('locked'))
  })
  const createError = () => new GitError(`Git could not move ${ref}: ${stderr.trim()}`)
  child.stdin.write(`start\n${from ? `update ${ref} ${to} ${from}` : `create ${ref} ${to}`}\nprepare\n`)
  if ((await Promise.race([locked, exited])) !== 'locked') throw createError()
  try {
    await action()
    child.stdin.write('commit\n')
  } finally {
    child.stdin.end()
    await exited
  }
  if ((await exited) !== 0) throw createError()
}
