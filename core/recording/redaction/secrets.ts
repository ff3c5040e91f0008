import { lintSource } from '@secretlint/core'
import { secretLintProfiler } from '@secretlint/profiler'
import { rules } from '@secretlint/secretlint-rule-preset-recommend'

// It would keep every measure for the life of the process, and search them all at each new one.
secretLintProfiler.mark = () => {}

const config = {
  rules: rules
    // The first lets a comment switch the rules off, and output may hold any comment. `findUrlLogins` replaces the others.
    .filter((rule) => !/(?:filter-comments|basicauth|database-connection-string)$/.test(rule.meta.id))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } })),
}

/** What terminals often show and secretlint, which is made for source files, has no rule for. */
const ALSO_SECRET = [
  /\b(AIza[\w-]{35}|[sr]k_live_\w{20,}|sk-(?:ant|proj)-[\w-]{20,})/g,
  /\bBearer ((?=\S{0,40}\d)[\w.~+/=-]{20,})/gi,
  /PRIVATE KEY-----([\s\w+/=]{40,})/g,
]
/** The lookahead reads each word once, however many starts of a token it holds. */
const JSON_WEB_TOKEN =
  /(?<![\w-])(?=[\w-]+\.eyJ[\w-]{10,}\.[\w-]{10})[\w-]*?\b(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})/g

/** secretlint's time grows with the square of its findings, so it is given a window of this length at a time. */
const WINDOW_LENGTH = 64 * 1024
/** Longer than any credential that its rules know. */
const WINDOW_OVERLAP = 8 * 1024

async function lintWindow(content: string): Promise<string[]> {
  const source = { content, filePath: 'recording.txt', ext: '.txt', contentType: 'text' } as const
  const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } })
  // The ranges of some rules are off. Their values are right, and the longest is the secret.
  return messages.map(
    ({ data }) =>
      Object.values(data ?? {})
        .map(String)
        .sort((a, b) => b.length - a.length)[0] ?? '',
  )
}

/** The credentials that are recognised by their format, wherever they stand in `content`. */
export async function findSecrets(content: string): Promise<string[]> {
  const linted: string[] = []
  for (let start = 0; start < content.length; start += WINDOW_LENGTH)
    linted.push(...(await lintWindow(content.slice(start, start + WINDOW_LENGTH + WINDOW_OVERLAP))))
  // That pattern starts at every word, so it is the dearest.
  const patterns = content.includes('.eyJ') ? [...ALSO_SECRET, JSON_WEB_TOKEN] : ALSO_SECRET
  const others = patterns.flatMap((pattern) => [...content.matchAll(pattern)].map((match) => match[1] ?? ''))
  return [...linted, ...others].filter(Boolean)
}
