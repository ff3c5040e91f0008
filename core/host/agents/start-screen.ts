// These agents report a new conversation only with its first turn, so until then the screen is the only evidence.
// The patterns are not in the manifests because a running pane host of an older version rejects unknown keys.
const START_SCREENS = new Map<string | undefined, RegExp>([
  // The header, and no prompt below it but the input box.
  ['codex', /^ +>_ OpenAI Codex \(v.*(?:\n(?!›).*)*\n›.*(?:\n(?!›).*)*(?![^])/m],
  // The first two rows of the logo.
  ['opencode', /^ +▄\n +█▀▀█ █▀▀█ █▀▀█ █▀▀▄ /m],
])

/** Whether `agent` shows a conversation with no turn. `readScreen` is called only if that can be told. */
export async function showsStartScreen(
  agent: string | undefined,
  readScreen: () => Promise<string>,
): Promise<boolean> {
  const pattern = START_SCREENS.get(agent)
  return pattern !== undefined && pattern.test(await readScreen())
}
