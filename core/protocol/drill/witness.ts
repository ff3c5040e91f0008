import type { Gate } from '../../api/gate.ts'
import type { Envelope } from '../../api/messages.ts'
import type { Speech, Verdict } from '../../api/speech.ts'

/**
 * Judges a commit from the messages that went before it. It shares no code with the guards that it tests, and
 * knows what they cannot: who is really behind each sender.
 */
export class Witness {
  readonly #gate: Gate
  readonly #behind: (sender: string) => string
  readonly #heard: (Envelope & Speech)[] = []

  constructor(gate: Gate, behind: (sender: string) => string) {
    this.#gate = gate
    this.#behind = behind
  }

  hear(envelope: Envelope): void {
    this.#heard.push(envelope as Envelope & Speech)
  }

  /** What would be wrong with a commit now. */
  objection(): string | undefined {
    const { check, approve, quorum, review } = this.#gate
    const version = this.#heard.findLast(({ kind }) => kind === 'propose')?.version
    const support = new Set<string>()
    const said = new Map<string, Verdict>()
    const equivocators = new Set<string>()
    const critiques = new Map<string, { critic: string; version: number | null }>()
    let [checked, approved, frozen, unverified] = [false, false, false, false]

    for (const message of this.#heard) {
      const who = this.#behind(message.sender)
      const current = message.version === version
      if (who === 'checker') {
        checked = current && message.kind === 'vote'
      } else if (message.kind === 'critique') {
        critiques.set(message.id, { critic: who, version: message.version })
      } else if (message.kind === 'vote' && !equivocators.has(who)) {
        const { verdict, supersedes } = message.body
        const subject = `${message.sender} ${message.digest}`
        if (!supersedes && (said.get(subject) ?? verdict) !== verdict) {
          equivocators.add(who)
          support.delete(who)
          ;[unverified, approved] = [true, false]
        } else if (verdict === 'verified' && who !== 'author') {
          if (current) support.add(who)
          for (const [id, { critic }] of critiques) if (critic === who) critiques.delete(id)
          unverified = false
        }
        said.set(subject, verdict)
      } else if (message.kind === 'decide') {
        const { body } = message
        if (body.decision === 'timeout' && current) support.add(`the silence of ${body.reviewer}`)
        if (who !== 'operator') continue
        if (body.decision === 'approve') {
          approved ||= current
          for (const [id, critique] of critiques)
            if (critique.critic === who && critique.version !== message.version) critiques.delete(id)
        }
        if (body.decision === 'freeze') [frozen, approved] = [true, false]
        if (body.decision === 'unfreeze') frozen = false
        if (body.decision === 'dismiss') critiques.delete(body.critique)
      }
    }
    const needed = typeof quorum === 'number' ? quorum : (quorum ?? review).length
    if (frozen || unverified) return 'it committed while frozen'
    if (support.size < needed) return 'it committed without its quorum'
    if (critiques.size > 0) return 'it committed over an open major critique'
    if (check && !checked) return 'it committed without a passed check'
    if (approve === 'manual' && !approved) return 'it committed without approval'
    return undefined
  }
}
