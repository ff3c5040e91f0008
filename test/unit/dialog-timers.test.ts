import { expect, test } from 'vitest'
import { Dialogs } from '../../core/detection/dialogs.ts'

/** Whether a dialog keeps its id when `before` becomes `after` in one second, in its text or in an option. */
function keepsId(before: string, after: string, location: 'detail' | 'option' = 'detail') {
  const dialogs = new Dialogs()
  const getId = (text: string, now: number) => {
    const detail = `${location === 'detail' ? text : ''}\nProceed?`
    const options = ['Yes', location === 'option' ? text : 'No']
    const menu = { question: 'Proceed?', detail, options, truncated: false, layout: 'numbered' } as const
    return dialogs.see(menu, undefined, now).id
  }
  return getId(before, 0) === getId(after, 1000)
}

test.each([
  [
    'Question 1/1 (1 unanswered) · auto-resolves in 1m 00s',
    'Question 1/1 (1 unanswered) · auto-resolves in 59s',
  ],
  ['Question 1/2 · auto-resolves in 4', 'Question 1/2 · auto-resolves in 3'],
  ['Question 1/2', 'Question 1/2 · auto-r'],
  ['auto-continue in 10s · any key to stay', 'auto-continue in 9s · any key to stay'],
  [
    'It will automatically block this\nrequest in 1:00, to avoid',
    'It will automatically block this\nrequest in 0:59, to avoid',
  ],
  ['Run it? auto-resolves in 45s', 'Run it? auto-resolves in 44s'],
  ['Deploy (expires in 30 seconds)', 'Deploy (expires in 29 seconds)'],
  ['Deploy · 2 minutes left', 'Deploy · 1 minute left'],
  ['⠋ Waiting for approval (3s • esc to cancel)', '⠙ Waiting for approval (4s • esc to cancel)'],
  ['✻ Waiting… (esc to cancel, 59s)', '· Waiting… (esc to cancel, 1m 0s)'],
  ['/ Connecting...', '- Connecting...'],
  ['Elapsed: 00:09', 'Elapsed: 00:10'],
])('a dialog keeps its id when %j ticks to %j', (before, after) => {
  expect(keepsId(before, after)).toBe(true)
})

test('a dialog keeps its id when a countdown in an option ticks', () => {
  expect(keepsId('No (auto-selected in 5s)', 'No (auto-selected in 4s)', 'option')).toBe(true)
})

test.each([
  ['sleep 45', 'sleep 44'],
  ['sleep 45s', 'sleep 44s'],
  ['$ timeout 45s make', '$ timeout 44s make'],
  ['(sleep 45s)', '(sleep 44s)'],
  ['echo "auto-resolves in 45s"', 'echo "auto-resolves in 44s"'],
  ['echo auto-resolves in 45s', 'echo auto-resolves in 44s'],
  ['3 + # expires in 45s', '3 + # expires in 44s'],
  ['Expires in 45s?', 'Expires in 44s?'],
  ['time.Sleep(45s)', 'time.Sleep(44s)'],
  ['Question 1/2 · auto-resolves in 45s', 'Question 2/2 · auto-resolves in 44s'],
  ['sleep 45 · auto-resolves in 45s', 'sleep 44 · auto-resolves in 44s'],
  ['Token (expires in 5m)', 'Token (expires in 50m)'],
  ['Token (expires in 45s)', 'Token (auto-renews in 45s)'],
  ['- remove this', '* remove this'],
])('a dialog gets a new id when %j becomes %j', (before, after) => {
  expect(keepsId(before, after)).toBe(false)
})
