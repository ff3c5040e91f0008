import type { Range } from './text-lines.ts'

const URL_END = /[\s<>]|"[,}\]]|:\/\/|$/g
const HOST_AND_PORT = /^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5}|:\$\{?\w+\}?)?(?:[/?#]|[,;"'`]+\W)/i
const QUALIFIED_HOST = /^(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:\d))(?::\d+)?(?:[/?,;]|\W?$)/
const WEB_SCHEME = /(?:http|ws)s?$/i
const MAX_SCHEME_LENGTH = 40
const MAX_HOST_LENGTH = 260

/** The index of the `@` that ends the login in `rest`, the text of a URL after its `://`. */
function findLoginEnd(scheme: string, rest: string): number {
  const first = rest.indexOf('@')
  if (first <= 0 || rest.startsWith('/')) return -1
  // A password may hold any character unescaped, so an `@` is in the path only after a well-formed host.
  const head = rest.slice(0, first + 1)
  const mayBeNumericPassword = !WEB_SCHEME.test(scheme) && /^[^/]*:\d/.test(head.slice(0, MAX_HOST_LENGTH))
  if (HOST_AND_PORT.test(head) && !mayBeNumericPassword) return -1
  for (let index = first; index >= 0; index = rest.indexOf('@', index + 1))
    if (QUALIFIED_HOST.test(rest.slice(index + 1, index + MAX_HOST_LENGTH))) return index
  return rest.lastIndexOf('@')
}

/** The login of every URL in `text`: a user and a password, or either alone. */
export function findUrlLogins(text: string): Range[] {
  const logins: Range[] = []
  for (let index = text.indexOf('://'); index >= 0; index = text.indexOf('://', index + 3)) {
    const start = index + 3
    const scheme = /(["'`]?)[a-z][\w+.:-]*$/i.exec(text.slice(Math.max(0, index - MAX_SCHEME_LENGTH), index))
    if (!scheme) continue
    URL_END.lastIndex = start
    const [rest = ''] = text.slice(start, URL_END.exec(text)?.index).split(scheme[1] || '\n', 1)
    const length = findLoginEnd(scheme[0], rest)
    if (length > 0) logins.push({ start, end: start + length })
  }
  return logins
}
