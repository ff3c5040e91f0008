import type { Turn } from '../api/agent-status.ts'
import { oneLine, rowOf, type Frame } from './frame.ts'
import { readMenu, type Menu } from './menu.ts'
import { REGIONS, type Rule, type Rules } from './rules.ts'
import { isTruncated } from './truncation.ts'

/** What an agent's rules find in one frame. Each `sees` is that of the rule that held. */
export interface Reading {
  input?: { draft: string }
  held?: { sees: string; cause: string; resumes: boolean; dismiss?: string }
  blocked?: { sees: string; menu: Menu }
  working?: { sees: string }
  starting?: { sees: string }
  background?: { sees: string }
  /** The last line of the conversation. Like the ending, it matters only at rest, and is read only then. */
  lastLine(): string
  ending(): { sees: string; outcome: Turn['outcome']; cause: string } | undefined
}

/** `above` is most of the screen, and is put together only for a rule that gets as far as asking. */
interface Regions {
  title: string
  screen?: string
  above?: () => string
  footer?: string
  input?: Reading['input']
}
type Groups = Partial<Record<string, string>>

/** Stands for a draft whose visible rows are blank. */
const HIDDEN_DRAFT = '…'

/** The short regions come first, since most rules fail on them. */
const BY_LENGTH = ['title', 'footer', 'above', 'screen'] as const satisfies (typeof REGIONS)[number][]

/** The `starting` rules are tried only if the agent `mayBeStarting`. */
export function readFrame(rules: Rules, frame: Frame, mayBeStarting: boolean): Reading {
  const regions = regionsOf(rules, frame)
  const held = firstThatHolds(rules.held, regions)
  const blocked = firstThatHolds(rules.blocked, regions)
  // In a short pane the header that ends a start-up may have scrolled off.
  const isHeaderHidden = () => frame.hasScrolled && regions.above?.() === ''
  return {
    input: regions.input,
    held: held && { ...held, cause: oneLine(groupsOf(held, regions).cause ?? held.sees) },
    blocked: blocked && { sees: blocked.sees, menu: menuOf(groupsOf(blocked, regions), frame) },
    working: firstThatHolds(rules.working, regions),
    starting: mayBeStarting && !isHeaderHidden() ? firstThatHolds(rules.starting, regions) : undefined,
    background: firstThatHolds(rules.background, regions),
    lastLine() {
      const above = regions.above?.() ?? ''
      return above.slice(above.lastIndexOf('\n') + 1)
    },
    ending() {
      const found = firstThatHolds(rules.ending, regions)
      return found && { ...found, cause: oneLine(groupsOf(found, regions).cause ?? '') }
    },
  }
}

/** For a title that may be gone again before the next look. */
export function titleSaysWorking(rules: Rules, title: string): boolean {
  return firstThatHolds(rules.working, { title: title.trim() }) !== undefined
}

function menuOf({ body, shown, buttons, question, pinned, truncated }: Groups, frame: Frame): Menu {
  const text = body ?? shown ?? ''
  const menu = readMenu(text, buttons, frame)
  return {
    ...menu,
    truncated: Boolean(truncated) || isTruncated({ text, pinned: pinned !== undefined }, menu, frame),
    question: question ? oneLine(question) : menu.question,
    options: shown ? [] : menu.options,
  }
}

function regionsOf({ input, ignore }: Rules, frame: Frame): Regions {
  const { title, text: screen, cursor_row = -1 } = frame
  const found = input?.screen.exec(screen)
  if (!input || !found) return { title, screen }
  const { footer = '', scrolled, borderless } = found.groups ?? {}
  const [start, draftEnd] = found.indices?.groups?.draft ?? [0, 0]
  // Without a bottom border, the last paragraph of a draft looks like a footer. A real one is below the cursor.
  const endsAtCursor = borderless !== undefined && cursor_row >= rowOf(screen, screen.length)
  const end = endsAtCursor ? screen.length : draftEnd
  const focused =
    !input.holds_cursor ||
    endsAtCursor ||
    (rowOf(screen, start) <= cursor_row && cursor_row <= rowOf(screen, end))
  const text = oneLine(screen.slice(start, end))
  // One character under a drawn cursor is not bright, and still a draft.
  const faint = () => text.length > 2 && oneLine(frame.bright(start, end)) === ''
  const visibleDraft = input.placeholder?.test(text) || faint() ? '' : text
  let above: string | undefined
  return {
    title,
    screen,
    above: () =>
      (above ??= screen
        .slice(0, found.indices?.groups?.whole?.[0])
        .split('\n')
        .filter((line) => !ignore?.test(line))
        .join('\n')
        .trimEnd()),
    footer: endsAtCursor ? '' : footer,
    input: focused ? { draft: visibleDraft || (scrolled ? HIDDEN_DRAFT : '') } : undefined,
  }
}

function textOf(regions: Regions, name: (typeof REGIONS)[number]): string | undefined {
  return name === 'above' ? regions.above?.() : regions[name]
}

function holds(rule: Rule, regions: Regions): boolean {
  if (rule.input !== undefined && rule.input !== (regions.input !== undefined)) return false
  for (const name of BY_LENGTH) {
    const pattern = rule[name]
    const text = pattern && textOf(regions, name)
    if (pattern && (text === undefined || !pattern.test(text))) return false
  }
  return true
}

function firstThatHolds<T extends Rule>(rules: T[], regions: Regions): T | undefined {
  return rules.find((rule) => holds(rule, regions))
}

/** What the named groups of a rule that holds have caught. */
function groupsOf(rule: Rule, regions: Regions): Groups {
  return Object.assign({}, ...REGIONS.map((name) => rule[name]?.exec(textOf(regions, name) ?? '')?.groups))
}
