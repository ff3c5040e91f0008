import type { Clock } from '../api/clock.ts'
import { Detector } from '../detection/detector.ts'
import type { Manifest } from '../detection/manifest.ts'
import { recognise } from '../detection/recognition.ts'
import { PROBE_REPLY } from '../detection/reports.ts'
import type { AgentManifests } from '../store/agent-manifests.ts'
import type { PaneHostHandlers } from './host-connection.ts'
import type { LivePane } from './live-pane.ts'
import type { PaneHost } from './pane-host.ts'
import { Typist } from './typist.ts'

/** The agent that a pane was started as, or else the one in its foreground. */
function agentFinder(pane: LivePane, manifests: AgentManifests): () => Manifest | undefined {
  let known: { job: string; agent: Manifest | undefined } | undefined
  return () => {
    if (known?.agent && known.agent.name === pane.row.agent) return known.agent
    const { command } = pane.foreground()
    // A job that has just ended has no command line, and its shell is about to print a prompt.
    const job = command.length > 0 ? command.join('\0') : (known?.job ?? '')
    if (job !== known?.job) {
      const all = manifests.all().manifests
      known = { job, agent: all.find(({ name }) => name === pane.row.agent) ?? recognise(command, all) }
    }
    return known.agent
  }
}

function supervise(pane: LivePane, manifests: AgentManifests, clock: Clock) {
  const { screen } = pane
  const detector = new Detector(screen, clock, {
    agent: agentFinder(pane, manifests),
    job: () => pane.job,
    flush: () => pane.parse(),
  })
  const keyboard = {
    write: (text: string) => pane.write(text),
    lastKeyAt: () => pane.lastKeyAt,
    lastEnterAt: () => pane.lastEnterAt,
    screenText: () => screen.text(),
    bracketedPaste: () => screen.modes.bracketedPasteMode,
  }
  screen.onOsc(7501, (data) => data === '?' && pane.answer(PROBE_REPLY))
  // The pane already gathers its output into batches of about the detector's own length.
  pane.screenChanged.on(() => detector.read())
  pane.exited.on(() => detector.close())
  detector.changed.on((status) => pane.setStatus(status))
  return { detector, typist: new Typist(detector, keyboard, clock) }
}

/** Gives each pane a detector and a typist as it starts, and the host its ways to reach them. */
export function supervisePanes(panes: PaneHost, manifests: AgentManifests, clock: Clock) {
  const supervised = new WeakMap<LivePane, ReturnType<typeof supervise>>()
  panes.started.on((pane) => supervised.set(pane, supervise(pane, manifests, clock)))
  const of = (id: string) => supervised.get(panes.live(id))!
  return {
    explain({ id }) {
      const seen = of(id).detector.explain()
      const problems = seen.status?.agent ? [] : manifests.all().problems
      return { ...seen, evidence: [...seen.evidence, ...problems.map((problem) => `Left out: ${problem}`)] }
    },
    hint: ({ id, hint }) => of(id).detector.hint(hint),
    submit: ({ id, key, text }) => of(id).typist.submit(key, text),
    was_submitted: ({ id, key }) => of(id).typist.wasSubmittedManually(key),
    answer: ({ id, dialog, option }) => of(id).typist.answer(dialog, option),
  } satisfies Partial<PaneHostHandlers>
}
