import { createHash } from 'node:crypto'
import { basename } from 'node:path'
import { createTwoFilesPatch } from 'diff'
import { Refusal } from '../api/refusal.ts'
import { parseFlockFile } from '../engine/flock-file.ts'
import { evolve, LEAST_EPISODES } from '../evolve/evolve.ts'
import { editFlockFile } from '../evolve/flock-edit.ts'
import { breach } from '../evolve/immune-gate.ts'
import { picture, seconds } from '../evolve/picture.ts'
import { readEpisodes } from '../store/episodes.ts'
import { readFlockText } from '../store/flock-files.ts'
import { realPath } from '../store/folders.ts'
import { Home } from '../store/home.ts'
import { keepFile } from '../store/keep-file.ts'

/** Always the same sequence, so that the same episodes give the same proposal. */
function steadyRandom(): () => number {
  let draws = 0
  return () => createHash('sha256').update(String(draws++)).digest().readUInt32BE() / 2 ** 32
}

/** Evolves a flock file from its episodes. Gives the result, and the same in words. */
export function evolveFile(given: string, write: boolean) {
  const { path, text } = readFlockText(given)
  const name = basename(path)
  const flock = parseFlockFile(text, name)
  const evolution = evolve(flock, readEpisodes(new Home(), realPath(path)), steadyRandom())
  if (evolution.outcome !== 'proposed') {
    const why =
      evolution.outcome === 'no_gain'
        ? evolution.why
        : `too few episodes. It takes ${LEAST_EPISODES} runs of these same tasks in which all were accepted, and there are ${evolution.episodes}`
    return { result: { ...evolution, diff: null }, words: `Nothing is proposed: ${why}.` }
  }

  const edited = editFlockFile(text, evolution.genes)
  const fault = breach(flock, parseFlockFile(edited, name))
  if (fault) throw new Refusal(`The immune gate stopped the edited file: ${fault}.`)
  if (write) keepFile(path, edited)
  const diff = createTwoFilesPatch(`a/${name}`, `b/${name}`, text, edited, undefined, undefined, {
    context: 3,
  }).replace(/^=+\n/, '')
  const { unseen, episodes } = evolution
  const mean = (side: 'before' | 'after') =>
    unseen.reduce((sum, one) => sum + one[side].duration_ms, 0) / unseen.length
  const latest = unseen.at(-1)
  const words = [
    diff.replaceAll('\r', ''),
    latest && `Run ${latest.run}, replayed:\n${picture(latest.before, latest.after)}\n`,
    `Fitted to ${episodes - unseen.length} episodes. On ${unseen.length} that it had not seen, the replayed time to accepted work ` +
      `goes from ${seconds(mean('before'))} to ${seconds(mean('after'))}.`,
    write ? `Wrote ${path}.` : '`flk evolve --write` applies it.',
  ]
  return {
    result: { ...evolution, diff, before_ms: mean('before'), after_ms: mean('after') },
    words: words.join('\n'),
  }
}
