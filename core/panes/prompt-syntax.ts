// Agents treat some input as a command. The rules are in code, and not in the manifests, so that they also
// cover a user's own manifests, and because a running pane host of an older version rejects unknown keys.
import { stripVTControlCharacters } from 'node:util'

/** Agents trim or delete these characters before they inspect the first one. */
const INVISIBLE_PREFIX = /^[\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]+/u

/** Built-in commands whose names are also common URL paths. */
const ROUTE_LIKE_COMMANDS = [
  'agents?|apps|bug|chat|context|copy|diff|docs|editor|export|extensions|feedback|files|history|hooks|init',
  'mcp|memory|models?|plugins?|rename|restore|sessions?|skills|tasks|themes?|todos|tools|undo|version',
].join('|')
const BUG_REPORT_WORDS = [
  'returns|responds|redirects|gives|throws|fails|crashes|hangs|shows|lists|needs|has|still|now|always|never',
  "(?:is|does|should)(?:n['’]t)?|must|endpoint|route|page",
].join('|')

const UNINTENDED_COMMANDS = [
  // Shell mode, which runs the rest of the prompt with no permission dialog.
  /^!/,
  // Claude Code and OpenCode exit on these.
  /^(?:exit|quit|:w?q!?)\s*$/i,
  // A built-in command with more words than it accepts is a URL path: "/logout returns 500".
  /^\/(?:logout|exit|quit|status|about|doctor)\s+\S/,
  /^\/(?:login|help|usage|cost|stats|settings|config|permissions|privacy|auth|upgrade|clear|reset|new|resume|share|delete|archive)\s+[^\s=-]+\s+\S/,
  // These take subcommands or free text, so only the next word tells a bug report: "/model returns 404".
  new RegExp(String.raw`^/(?:${ROUTE_LIKE_COMMANDS})\s+(?:${BUG_REPORT_WORDS})\s+\S`),
]

/** OpenCode accepts these, but lists each under another name. */
const UNLISTED_ALIASES = new Set(['/clear', '/continue', '/q', '/quit', '/resume', '/summarize'])

/** Agents whose Enter accepts the highlighted completion, which may be a different command. */
const COMPLETING_AGENTS = new Set<string | undefined>(['codex', 'gemini', 'opencode'])

/**
 * Prefixes a backslash, Markdown's escape, to a prompt that an agent would execute. Whitespace would not do:
 * some agents trim it first. A slash command is returned with nothing before its slash.
 */
export function escapePrompt(text: string): string {
  const visible = stripVTControlCharacters(text)
    .replace(/[^\P{Cc}\r\n\t]/gu, '')
    .replace(INVISIBLE_PREFIX, '')
  if (UNINTENDED_COMMANDS.some((pattern) => pattern.test(visible))) return `\\${visible}`
  return visible.startsWith('/') ? visible : text
}

/** The first word of `text`, if the agent may have a slash command of that name. */
export function getSlashCommand(text: string): string | undefined {
  return /^\/[^\s/]*(?=\s|$)/.exec(text)?.[0]
}

/** Whether the agent shows its list of commands while `text` is in the input box. */
export function opensCompletionList(text: string): boolean {
  return /^\/\S+$/.test(text)
}

/** After a leading space, Claude Code runs a command that it knows and sends any other text to the model. */
export function padSlashCommand(agent: string | undefined, text: string): string {
  return agent === 'claude' && getSlashCommand(text) ? ` ${text}` : text
}

/** Whether Enter after `text` could accept the completion of a different command, such as /share for /sh. */
export function mayCompleteToOtherCommand(agent: string | undefined, text: string, screen: string): boolean {
  if (!COMPLETING_AGENTS.has(agent) || !opensCompletionList(text) || UNLISTED_ALIASES.has(text)) return false
  const completion = new RegExp(`^[ ┃│›]*/?${RegExp.escape(text.slice(1))}(?: +\\(| {2,}\\S)`, 'm')
  return !completion.test(screen)
}

/** Whether `screen` has the message with which Claude Code or Codex rejects `command` as unknown. */
export function showsUnknownCommand(screen: string, command: string): boolean {
  // The message may wrap at any column, and the name must not be the prefix of a longer one.
  const name = Array.from(command.slice(1), (character) => RegExp.escape(character)).join('\\s*')
  const message = `(?:Unknown|Unrecognized)\\s+(?:slash\\s+)?(?:command|skill):?\\s+'?/?${name}(?![\\w-])`
  return new RegExp(message).test(screen)
}
