import { stringify } from 'smol-toml'

/** Every start of a task's work leaves a line outside Flock's disk. */
const STARTED = 'echo $FLOCK_RUN/$FLOCK_TASK >> "$SOAK_WITNESS"'
const CHATTER = 'for word in $(od -An -N8 -tx2 /dev/urandom); do echo "built part $word"; sleep 0.2; done'
const WORK = `${STARTED}; ${CHATTER}; echo $FLOCK_RUN/$FLOCK_TASK > $FLOCK_TASK.txt && sleep 0.5`

export const SIGNAL = { zone: 'ci', signal: 'red' }

/** Each of these ends in a claim that adds NAME.txt, which holds the task's id. */
export const CLAIMING = {
  api: { run: WORK, worktree: true, approve: 'manual', deadline: '20m' },
  docs: { run: WORK, worktree: true, approve: 'auto' },
  agent: { agent: 'toy', prompt: 'Write it.', approve: 'manual', check: '! grep draft agent.txt' },
  client: { run: `test -e api.txt && { ${WORK}; }`, worktree: true, needs: ['api'], approve: 'manual' },
}

export const FLOCK_FILE = stringify({
  flock: { setup: 'true', check: 'sleep 0.3; test -e README.md' },
  task: {
    ...CLAIMING,
    lint: { run: STARTED, base_pressure: 0.3 },
    triage: { run: STARTED, when: [SIGNAL] },
    release: { run: `${STARTED}; cat client.txt docs.txt agent.txt`, needs: ['client', 'docs', 'agent'] },
  },
})
