import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import type { ConversationState } from './conversation.ts'
import { readJsonLines } from './json-lines.ts'
import { readTranscriptLine } from './transcripts.ts'

const Header = z.object({ sessionId: z.string() })

const within = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []

function writtenSince({ launch }: ConversationState, since: number): string[] {
  const isOurs = (marker: string) => existsSync(marker) && readFileSync(marker, 'utf8').trim() === launch.cwd
  return within(join(launch.home, '.gemini', 'tmp'))
    .filter((project) => isOurs(join(project, '.project_root')))
    .flatMap((project) => within(join(project, 'chats')))
    .filter(
      (file) => file.endsWith('.jsonl') && (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= since,
    )
}

/**
 * Gemini CLI cannot be made to say which conversation it holds. While it has a turn it writes to its transcript,
 * so that is the one file of its folder that has a prompt, was written since `since`, and is not `taken` by
 * another pane. Gives nothing if it is the one known already, or if there are several: a guess could be wrong.
 */
export async function findGeminiTranscript(
  state: ConversationState,
  since: number,
  taken: (file: string) => boolean,
): Promise<{ conversation_id: string; transcript: string } | undefined> {
  const files = writtenSince(state, since)
  if (state.transcript && files.includes(state.transcript)) return undefined
  const found = []
  for (const transcript of files.filter((file) => !taken(file))) {
    let conversation_id: string | undefined
    let prompted = false
    await readJsonLines(transcript, 0, (line) => {
      conversation_id ??= Header.safeParse(line).data?.sessionId
      prompted ||= readTranscriptLine('gemini', line)?.prompted === true
    })
    if (conversation_id && prompted) found.push({ conversation_id, transcript })
  }
  return found.length === 1 ? found[0] : undefined
}
