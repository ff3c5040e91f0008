import { expect, test } from 'vitest'
import { tokensOf } from '../../renderer/diff/highlight.ts'
import { parsePatch } from '../../renderer/diff/patch.ts'

const HEAD = 'diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n'

test('lines that look like the head of a patch are still lines, with their numbers', () => {
  const { hunks } = parsePatch(`${HEAD}@@ -7,2 +9,2 @@ select\n same\n--- a comment\n+++ counter\n`)
  expect(hunks[0].lines).toMatchObject([
    { kind: 'context', text: 'same', old: 7, new: 9 },
    { kind: 'removed', text: '-- a comment', old: 8 },
    { kind: 'added', text: '++ counter', new: 10 },
  ])
})

test('a change of line ending or of mode alone is not invisible', () => {
  const patch = parsePatch(
    `diff --git a/f b/f\nold mode 100644\nnew mode 100755\n@@ -1,2 +1,2 @@\n-a\n-b\n+a\r\n+b\n\\ No newline at end of file\n`,
  )
  expect(patch.mode).toBe('100644 → 100755')
  expect(patch.hunks[0].lines.map(({ text, ending }) => [text, ending])).toEqual([
    ['a', undefined],
    ['b', undefined],
    ['a', 'crlf'],
    ['b', 'none'],
  ])
})

test('a patch that was cut inside a hunk gives the lines that it has', () => {
  expect(parsePatch(`${HEAD}@@ -0,0 +1,900 @@\n+one\n+two\n`).hunks[0].lines).toHaveLength(2)
})

test('a file that became a link shows both of its patches, and neither head', () => {
  const { hunks } = parsePatch(`${HEAD}@@ -1 +0,0 @@\n-text\n${HEAD}@@ -0,0 +1 @@\n+target\n`)
  expect(hunks.map(({ lines }) => lines.map(({ text }) => text))).toEqual([['text'], ['target']])
})

test('colouring keeps every character, and marks the words that changed', () => {
  const [hunk] = parsePatch(
    `${HEAD}@@ -1,3 +1,3 @@\n /* a\n b */\n-say("né 🙂 old", 1)\n+say("né 🙂 newer", 1)\n`,
  ).hunks
  const tokens = hunk.lines.map((_, index) => tokensOf('src/f.ts', hunk, index))
  expect(tokens.map((line) => line.map(({ text }) => text).join(''))).toEqual(
    hunk.lines.map(({ text }) => text),
  )
  expect(tokens[1]).toEqual([{ text: 'b */', scope: 'comment' }])
  expect(tokens.flat().filter(({ changed }) => changed)).toEqual([
    { text: 'old', scope: 'string', changed: true },
    { text: 'newer', scope: 'string', changed: true },
  ])
})
