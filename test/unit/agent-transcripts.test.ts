import { appendFileSync, mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { applyLogLine } from '../../core/host/agents/conversation.ts'
import { findGeminiTranscript } from '../../core/host/agents/gemini-transcript.ts'
import { MAX_LINE_BYTES, readJsonLines } from '../../core/host/agents/json-lines.ts'

let home: string
beforeEach(() => void (home = mkdtempSync(join(tmpdir(), 'flock-test-'))))
afterEach(() => rmSync(home, { recursive: true }))

const launched = (agent: string) =>
  applyLogLine(undefined, {
    type: 'launch',
    agent,
    at: 0,
    pid: 1,
    cwd: '/shop',
    home,
    kept: [],
    conversation_id: null,
  })!

test('a growing file gives each whole line once, past a huge one and a character that was cut in two', async () => {
  const file = join(home, 'lines')
  const last = Buffer.from('"é"\r\n')
  writeFileSync(
    file,
    Buffer.concat([Buffer.from(`1\n"${'x'.repeat(MAX_LINE_BYTES)}"\n2\n`), last.subarray(0, 2)]),
  )
  const lines: unknown[] = []

  const read = await readJsonLines(file, 0, (line) => lines.push(line))
  expect(lines).toEqual([1, 2])
  appendFileSync(file, last.subarray(2))
  await readJsonLines(file, read, (line) => lines.push(line))
  expect(lines).toEqual([1, 2, 'é'])
})

test('a new conversation in the same agent, and a turn that ends in silence, carry no older reply', () => {
  const hook = { type: 'hook', agent: 'claude', conversation_id: 'one' } as const
  const replied = applyLogLine(launched('claude'), { ...hook, event: 'finished', reply: 'Done.' })

  expect(replied).toMatchObject({ last_reply: 'Done.', prompted: true })
  expect(applyLogLine(replied, { ...hook, event: 'finished' })).toMatchObject({ last_reply: null })
  expect(applyLogLine(replied, { ...hook, conversation_id: 'two' })).toMatchObject({
    last_reply: null,
    prompted: false,
  })
})

test("Gemini CLI's transcript is the one prompted file of its folder, and none if two could be", async () => {
  const chat = (project: string, id: string, text: string) => {
    const folder = join(home, '.gemini/tmp', project)
    mkdirSync(join(folder, 'chats'), { recursive: true })
    writeFileSync(join(folder, '.project_root'), `/${project}`)
    const file = join(folder, 'chats', `session-${id}.jsonl`)
    writeFileSync(file, `{"sessionId":"${id}"}\n${JSON.stringify({ type: 'user', content: [{ text }] })}\n`)
    return file
  }
  const find = (taken?: string) => findGeminiTranscript(launched('gemini'), 5000, (file) => file === taken)
  utimesSync(chat('shop', 'old', 'Hello'), 1, 1)
  chat('shop', 'unprompted', '<session_context>')
  chat('elsewhere', 'far', 'Hello')
  const transcript = chat('shop', 'ours', 'Hello')
  expect(await find()).toEqual({ conversation_id: 'ours', transcript })

  const rival = chat('shop', 'rival', 'Hello')
  expect(await find()).toBeUndefined()
  expect(await find(rival)).toEqual({ conversation_id: 'ours', transcript })
})
