import picomatch from 'picomatch/posix'

const WILD = /[*?[\]{}()!]/

/** A glob becomes a regular expression, whose time multiplies with each choice in it. */
function isQuickToMatch(glob: string): boolean {
  return glob.length <= 255 && !/[*+]\(|\)[*+]/.test(glob) && glob.split(/[*{(]/).length <= 4
}

function namesMeet(a: string, b: string): boolean {
  if (!WILD.test(b)) return WILD.test(a) ? namesMeet(b, a) : a === b
  if (!WILD.test(a) && a.length <= 255 && isQuickToMatch(b)) return picomatch.isMatch(a, b, { dot: true })
  const [first, second] = [a.split(WILD), b.split(WILD)]
  const [startA = '', startB = '', endA = '', endB = ''] = [first[0], second[0], first.at(-1), second.at(-1)]
  return (
    (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA))
  )
}

function pattern(glob: string): string[] {
  // Alternatives that span folders are taken to match anything from there on.
  const names = glob.split('/')
  const open = names.slice(0, -1).findIndex((name) => name.lastIndexOf('{') > name.lastIndexOf('}'))
  const parts = (open < 0 ? names : [...names.slice(0, open), '**']).filter(
    (part) => part !== '' && part !== '.',
  )
  // A plain name with no extension may be a folder, and then stands for all that is in it.
  const last = parts.at(-1) ?? ''
  return glob.endsWith('/') || !(WILD.test(last) || /.\./.test(last)) ? [...parts, '**'] : parts
}

function patternsMeet(a: string[], b: string[]): boolean {
  const tried = new Set<number>()
  const from = (i: number, j: number): boolean => {
    const key = i * (b.length + 1) + j
    if (i > a.length || j > b.length || tried.has(key)) return false
    tried.add(key)
    const [x, y] = [a[i], b[j]]
    if (x === '**' || y === '**') return from(i + 1, j) || from(i, j + 1)
    if (x === undefined || y === undefined) return x === y
    return namesMeet(x, y) && from(i + 1, j + 1)
  }
  return from(0, 0)
}

/** Whether some file could match a glob of each list. Where that is hard to tell, it says yes. */
export function pathsOverlap(first: string[], second: string[]): boolean {
  return first.some((a) => second.some((b) => patternsMeet(pattern(a), pattern(b))))
}
