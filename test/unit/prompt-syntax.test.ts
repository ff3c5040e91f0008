import { expect, test } from 'vitest'
import {
  escapePrompt,
  mayCompleteToOtherCommand,
  showsUnknownCommand,
} from '../../core/panes/prompt-syntax.ts'
import { pasteable } from '../../core/panes/typist.ts'

test.each(['', ' ', '\n\t', '\u00a0', '\u200b', '\ufeff', '\u2060 ', '\x1b[1m', '\x03', '\x1b[0m \x7f'])(
  'a prompt that starts with %j and ! is escaped',
  (prefix) => expect(pasteable(escapePrompt(`${prefix}!touch a`))).toBe('\\!touch a'),
)

test.each([
  'exit',
  'Quit',
  ':wq',
  '/logout fails',
  '/login returns 500',
  '/new page is slow',
  '/model returns 404',
  '/export is slow',
  '/feedback doesn’t load',
])('%j is escaped, since an agent would run it as a command', (text) =>
  expect(escapePrompt(text)).toBe(`\\${text}`),
)

test.each([
  '/logout',
  '/compact keep the plan',
  '/new topic',
  '/model opus',
  '/mcp enable shop',
  '/fix-issue is the login slow',
  '/config a=1 b=2',
  'exit codes are wrong',
  ' Hi!',
])('%j is not changed', (text) => expect(escapePrompt(text)).toBe(text))

test('a rejection is found across wrapped lines, and only for its own command', () => {
  const screen = "• Unrecognized\n  command '/ord\n  ers'. Type"
  expect(showsUnknownCommand(screen, '/orders')).toBe(true)
  expect(showsUnknownCommand(screen, '/order')).toBe(false)
  expect(showsUnknownCommand('∷ Unknown command: /a+b', '/a+b')).toBe(true)
})

test('a bare command is ambiguous unless the completion list has that very name', () => {
  const screen = '  ┃ /share    Share session ┃\n  ┃  /sh'
  expect(mayCompleteToOtherCommand('opencode', '/sh', screen)).toBe(true)
  expect(mayCompleteToOtherCommand('opencode', '/share', screen)).toBe(false)
})
