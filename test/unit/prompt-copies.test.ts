import { expect, test } from 'vitest'
import { PromptScrubber } from '../../core/host/recordings/prompt-copies.ts'
import { reviewPrompt } from '../../core/plugins/review.ts'

test("a pruned summary goes from a reviewer's prompt, and the rest of the prompt stays", () => {
  const summary = `I saw "hunter2".\n\n${'x'.repeat(7000)}`
  const prompt = reviewPrompt(
    { id: 'c1', version: 1, base: 'abc', gate: {}, summary } as any,
    'Add a note',
    [],
  )
  expect(prompt).toContain('hunter2')
  expect(new PromptScrubber(new Set(['another text'])).scrub(prompt)).toBe(prompt)

  const scrubbed = new PromptScrubber(new Set([summary])).scrub(prompt)
  expect(scrubbed).not.toContain('hunter2')
  expect(scrubbed).toMatch(/^Review claim c1.*Add a note.*call `vote`/s)
})
