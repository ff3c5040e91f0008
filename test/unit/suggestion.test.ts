import { expect, test } from 'vitest'
import { didYouMean } from '../../core/api/suggestion.ts'

test('a name is suggested for a slip, and not merely because both are short', () => {
  expect(didYouMean('mian', ['main', 'dev'])).toBe(' Did you mean "main"?')
  expect(didYouMean('ap', ['api'])).toBe(' Did you mean "api"?')
  expect(didYouMean('api', ['a', 'db'])).toBe('')
  expect(didYouMean('f', ['a'])).toBe('')
})
