import { expect } from 'vitest'
import { Screen } from '../../core/terminal/screen.ts'
import { agentCasts } from '../support/casts.ts'
import { test } from '../support/studio-test.ts'
import { stateOf } from '../support/terminal-output.ts'

const casts = agentCasts()
const CUTS = 8

test.for(casts)('a keyframe anywhere in $name leads to the same screens as the output before it', (cast) => {
  const writes = cast.events.flatMap((event) => (event.type === 'output' ? event.data : []))
  const original = new Screen(cast.size)
  let restored = new Screen(cast.size)
  let due = 0
  writes.forEach((output, index) => {
    for (const screen of [original, restored]) screen.write(output)
    if (index < due || !original.atSafeCut) return
    expect(stateOf(restored)).toEqual(stateOf(original))
    restored = new Screen(cast.size)
    restored.write(original.keyframe())
    due += writes.length / CUTS
  })
  expect(stateOf(restored)).toEqual(stateOf(original))
})

/** The stretches of text on screen at each pause in the output. */
function framesOf(cast): string[][] {
  const screen = new Screen(cast.size)
  const outputs = cast.events.filter(({ type }) => type === 'output')
  return outputs.flatMap(({ t, data }, index) => {
    screen.write(data)
    return outputs[index + 1]?.t - t < 0.01
      ? []
      : [
          screen
            .history()
            .toLowerCase()
            .match(/\w(?:\S| (?! ))*/g) ?? [],
        ]
  })
}

test('what real agents show is found, and what they show once is found once however they repaint it', ({
  studio,
}) => {
  let steady = 0
  for (const cast of casts) {
    studio.perform(cast.name, cast).recorder.close()
    const frames = framesOf(cast)
    for (const phrase of new Set(
      frames
        .at(-1)
        .join('\n')
        .match(/[a-z]{3,}(?: [a-z]+){2}/gi),
    )) {
      const hits = studio.search(phrase, 1000).filter(({ pane }) => pane === cast.name)
      expect(hits.length, `${cast.name}: ${phrase}`).toBeGreaterThan(0)
      // A dialog that turns into its summary says the phrase twice, in two different lines.
      const shown = frames.map((parts) => parts.filter((part) => part.includes(phrase.toLowerCase())))
      const lines = shown.flat()
      const once = /^0*1+$/.test(shown.map(({ length }) => length).join(''))
      if (!once || !lines.every((line) => lines.at(-1).startsWith(line))) continue
      expect(hits.length, `${cast.name}: ${phrase}`).toBe(1)
      steady += 1
    }
  }
  expect(steady).toBeGreaterThan(10)
})
