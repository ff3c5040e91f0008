import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { parseManifest } from '../../core/detection/manifest.ts'
import { commandLine, promptArguments, removeFirstPrompt } from '../../core/panes/agent-command-line.ts'

const ID = '01a2e539-31c9-7ee3-8be5-209b3152b14b'

function launchOf(agent: string) {
  const file = new URL(`../../resources/agents/${agent}.toml`, import.meta.url)
  return parseManifest(agent, readFileSync(file, 'utf8'), agent).launch!
}

function read(line: string) {
  const [agent, ...typed] = line.split(' ')
  const found = commandLine(launchOf(agent), typed, ['ADDED'])
  return found && { args: found.args.join(' '), id: found.conversation_id, kept: found.kept.join(' ') }
}

test.each([
  'claude mcp list',
  'claude --verbose mcp list',
  'claude --version',
  'claude --model opus -p hello',
  'codex exec hello',
  'codex -m small login',
  'gemini --list-sessions',
  'opencode run hello',
])('`%s` holds no conversation, so nothing is added', (line) => {
  expect(read(line)).toBeUndefined()
})

test.each([
  ['claude', 'ADDED'],
  ['claude -- --version', 'ADDED -- --version'],
  ['codex -p review hello', 'ADDED -p review hello'],
  ['codex resume --last -c a=b', 'resume ADDED --last -c a=b'],
  ['opencode --agent debug', 'ADDED --agent debug'],
])('`%s` becomes `%s`', (line, args) => {
  expect(read(line)?.args).toBe(args)
})

test.each([
  ['claude --permission-mode plan --verbose hello', '--permission-mode plan --verbose'],
  ['claude --disallowedTools Bash Edit -- hello', '--disallowedTools Bash Edit'],
  ['claude -c hello -w topic --model=opus', '--model=opus'],
  [`codex resume ${ID} -sread-only hello -C api`, '-sread-only'],
  ['gemini -i hello -s -m flash', '-s -m flash'],
  ['opencode api --prompt=hello --agent plan', '--agent plan'],
])('a resume of `%s` keeps `%s`', (line, kept) => {
  expect(read(line)?.kept).toBe(kept)
})

test.each([
  [`claude -r ${ID}`, ID],
  [`codex resume ${ID}`, ID],
  [`opencode --session=${ID}`, ID],
  ['gemini --resume latest', null],
  ['codex resume --last', null],
])('`%s` names the conversation %s', (line, id) => {
  expect(read(line)?.id).toBe(id)
})

test('a prompt that is the name of a subcommand is not taken for it', () => {
  expect(promptArguments(launchOf('claude'), 'update')).toEqual(['--', 'update '])
})

test.each([
  ['claude', '!rm -rf build', ['--', '\\!rm -rf build']],
  ['claude', '\n/orders returns 404', ['--', ' /orders returns 404']],
  ['codex', 'resume', ['--', 'resume ']],
  ['opencode', '/orders', ['--prompt=/orders ']],
])('the first prompt for %s, %j, is passed as %j', (agent, prompt, args) => {
  expect(promptArguments(launchOf(agent), prompt, agent)).toEqual(args)
})

test.each([
  ['claude --model opus -- hello', '--model opus'],
  ['claude --verbose hello -w topic', '--verbose -w topic'],
  ['claude -p hello', '-p hello'],
  ['codex -C api -i a.png -- hello', '-C api'],
  [`codex resume ${ID} hello`, `resume ${ID}`],
  ['codex resume --last hello', 'resume --last'],
  ['gemini -i hello -m flash', '-m flash'],
  ['gemini -s hello', '-s'],
  ['opencode api --prompt=hello --agent plan', 'api --agent plan'],
])('a restart of `%s` keeps `%s`', (line, kept) => {
  const [agent, ...args] = line.split(' ')
  expect(removeFirstPrompt(launchOf(agent), args).join(' ')).toBe(kept)
})

test.each(['claude', 'codex', 'gemini', 'opencode'])(
  'nothing added to %s turns its permission prompts off',
  (agent) => {
    const { args, json_env } = launchOf(agent)
    expect(args.join(' ')).not.toMatch(/dangerously|yolo|permission-mode|approval_policy|--auto|--skip-trust/)
    expect(
      Object.keys(json_env.OPENCODE_CONFIG_CONTENT?.permission ?? {}).filter((tool) => tool !== 'flock_*'),
    ).toEqual([])
  },
)
