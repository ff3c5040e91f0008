import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { Sandbox } from './sandbox.ts'

/** Notes how it was started, and hands each line that is typed to `flk hook`. */
const PARROT = `#!/bin/sh
printf '%s\\n' "$@" "$PARROT_CONFIG" > "$HOME/starting" && mv "$HOME/starting" "$HOME/started"
while read -r line && [ "$line" != bye ]; do printf '%s' "$line" | flk hook parrot; done
`

const MANIFEST = `label = "Parrot"
programs = ["parrot"]
[launch]
args = ["--hooks={files}/hooks.txt"]
files."hooks.txt" = "Squawk."
json_env.PARROT_CONFIG = { plugins = ["flock"], colour = "red" }
prompt = ["--", "{prompt}"]
resume = "--again"
transcript = "claude"
plain = ["login", "--version"]
selectors = ["--again"]
`
export const ID = 'a-conversation-of-the-parrot'

/** Adds an agent as a user would, with one data file. */
export function withParrot(box: Sandbox) {
  const bin = join(box.root, 'bin')
  mkdirSync(bin)
  writeFileSync(join(bin, 'parrot'), PARROT, { mode: 0o755 })
  box.write({ 'agents/parrot.toml': MANIFEST }, box.home)
  box.env.PATH = `${bin}:${box.env.PATH}`
  const note = join(box.env.HOME, 'started')
  return {
    bin,
    hooks: `--hooks=${box.home}/launch/parrot/hooks.txt`,
    /** Its arguments and then its config, the next time that it starts. */
    async started() {
      while (!existsSync(note)) await setTimeout(20)
      const lines = readFileSync(note, 'utf8').slice(0, -1).split('\n')
      rmSync(note)
      return { args: lines.slice(0, -1), config: lines.at(-1) }
    },
    hook: (pane: string, payload: object) =>
      box.json(
        'pane',
        'send',
        pane,
        `${JSON.stringify({ hook_event_name: 'Stop', session_id: ID, ...payload })}\r`,
      ),
    conversation: async (pane: string) =>
      (await box.json('agent', 'conversations')).find(({ id }) => id === pane),
  }
}
