import { mkdirSync, readFileSync } from 'node:fs'
import { networkInterfaces } from 'node:os'
import { join } from 'node:path'
import { stringify } from 'smol-toml'
import { ROOT, Sandbox } from '../support/sandbox.ts'

const AGENT_BIN = join(ROOT, 'test/agents/node_modules/.bin')
const KEY = 'a-dummy-key-for-the-scripted-model'

export interface AgentSetup {
  /** No trust dialog, in the project or in a worktree under FLOCK_HOME. */
  trusted?: boolean
  /** Files are written without a permission dialog. Shell commands still ask. */
  allowEdits?: boolean
}

/** What a user of all four agents would have in their home folder, with the model on loopback. */
function userConfig(url: string, folders: string[], allowEdits: boolean): Record<string, string> {
  const each = (value: unknown) => Object.fromEntries(folders.map((folder) => [folder, value]))
  const json = (value: object) => JSON.stringify(value, null, 2)
  return {
    '.claude.json': json({
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      theme: 'dark',
      projects: each({ hasTrustDialogAccepted: true }),
    }),
    '.claude/settings.json': json({
      env: {
        ANTHROPIC_BASE_URL: url,
        // A subscriber's token, since only a subscriber is told when a quota resets.
        CLAUDE_CODE_OAUTH_TOKEN: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        CLAUDE_CODE_MAX_RETRIES: '1',
      },
      permissions: { defaultMode: allowEdits ? 'acceptEdits' : 'default' },
    }),
    '.codex/config.toml': stringify({
      model: 'gpt-6-sol',
      model_provider: 'scripted',
      approval_policy: 'on-request',
      sandbox_mode: allowEdits ? 'workspace-write' : 'read-only',
      check_for_update_on_startup: false,
      suppress_unstable_features_warning: true,
      analytics: { enabled: false },
      feedback: { enabled: false },
      features: {
        default_mode_request_user_input: true,
        daemon_auto_start: false,
        unbounded_connection_retries: false,
      },
      model_providers: {
        scripted: {
          name: 'scripted',
          base_url: `${url}/v1`,
          wire_api: 'responses',
          env_key: 'SCRIPTED_MODEL_KEY',
          request_max_retries: 0,
          stream_max_retries: 1,
        },
      },
      projects: each({ trust_level: 'trusted' }),
    }),
    '.gemini/settings.json': json({
      security: { auth: { selectedType: 'gemini-api-key' } },
      model: { name: 'gemini-2.5-pro' },
      general: {
        enableAutoUpdate: false,
        enableAutoUpdateNotification: false,
        maxAttempts: 2,
        defaultApprovalMode: allowEdits ? 'auto_edit' : 'default',
      },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
    }),
    '.gemini/trustedFolders.json': json(each('TRUST_FOLDER')),
    '.config/opencode/opencode.json': json({
      $schema: 'https://opencode.ai/config.json',
      model: 'scripted/demo',
      share: 'disabled',
      autoupdate: false,
      provider: {
        scripted: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${url}/v1`, apiKey: KEY },
          models: { demo: {} },
        },
      },
      permission: { bash: 'ask', edit: allowEdits ? 'allow' : 'ask' },
    }),
    // OpenCode installs packages as it starts, and would wait for a registry.
    '.npmrc': 'offline=true\n',
    // A login shell sets PATH anew.
    '.profile': `PATH='${AGENT_BIN}':$PATH\n`,
  }
}

/** A sandbox whose `claude`, `codex`, `gemini` and `opencode` are this package's, and talk to a scripted model. */
export class AgentSandbox extends Sandbox {
  readonly #url: string

  constructor(url: string) {
    const reachable = Object.values(networkInterfaces()).flat()
    if (reachable.some((address) => !address?.internal)) {
      throw new Error('Real agents run only where there is no network. Use `npm run test:agents`.')
    }
    super()
    this.#url = url
    Object.assign(this.env, {
      PATH: `${AGENT_BIN}:${this.env.PATH}`,
      // Codex does without its helper programs if its home is under the temporary folder.
      TMPDIR: join(this.root, 'tmp'),
      SCRIPTED_MODEL_KEY: KEY,
      GEMINI_API_KEY: KEY,
      GOOGLE_GEMINI_BASE_URL: url,
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    })
    mkdirSync(this.env.TMPDIR)
    this.configure({})
  }

  /** Writes the user's config files again. Call it before an agent starts. */
  configure({ trusted = true, allowEdits = false }: AgentSetup) {
    this.write(userConfig(this.#url, trusted ? [this.project, this.home] : [], allowEdits), this.env.HOME)
  }

  /** Each pane's screen and the evidence for its state, for the log of a test that failed. */
  async describePanes() {
    const parts = []
    for (const { id } of await this.json('pane', 'list')) {
      const [screen, why] = [await this.flk('pane', 'read', id), await this.flk('pane', 'explain', id)]
      parts.push(`Pane ${id} is ${why.stdout}${screen.stdout.replace(/\s+$/gm, '')}`)
    }
    return parts.join('\n\n')
  }

  /** A file in the user's home folder. */
  userFile(name: string) {
    return readFileSync(join(this.env.HOME, name), 'utf8')
  }
}
