import { existsSync } from 'node:fs'
import type { AccountVariables } from '../api/log-line.ts'
import type { Environment } from './environment.ts'

/**
 * The variables that select an agent's account, and with it the directory of its conversations. Their values
 * are stored, so none is a credential or a URL, which can embed one. They are not in the built-in manifests,
 * because a running pane host of version 0.1.0 reads those and rejects an unknown key.
 */
const ACCOUNT_VARIABLE_NAMES = [
  'HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME',
  'CLAUDE_CONFIG_DIR ANTHROPIC_CONFIG_DIR ANTHROPIC_PROFILE ANTHROPIC_VERTEX_PROJECT_ID',
  'CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_USE_FOUNDRY ANTHROPIC_FOUNDRY_RESOURCE',
  'CODEX_HOME CODEX_SQLITE_HOME OPENAI_ORGANIZATION OPENAI_PROJECT',
  'GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_SETTINGS_PATH GOOGLE_GENAI_USE_VERTEXAI GOOGLE_GENAI_USE_GCA',
  'OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_DB',
  'AWS_PROFILE AWS_REGION AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AZURE_RESOURCE_NAME',
  'GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_PROJECT_ID GOOGLE_CLOUD_LOCATION CLOUD_ML_REGION CLOUDSDK_CONFIG',
].flatMap((names) => names.split(' '))
/** Holds a file's path, but is often set to that file's JSON by mistake. */
const CREDENTIALS_PATH_NAME = 'GOOGLE_APPLICATION_CREDENTIALS'

/** `extraNames` is the `account_env` of the agent's manifest. */
export function readAccountVariables(env: Partial<Environment>, extraNames: string[]): AccountVariables {
  const path = env[CREDENTIALS_PATH_NAME]
  const pathNames = path === undefined || existsSync(path) ? [CREDENTIALS_PATH_NAME] : []
  const names = [...ACCOUNT_VARIABLE_NAMES, ...pathNames, ...extraNames]
  return Object.fromEntries(names.map((name) => [name, env[name] ?? null]))
}

export function applyAccountVariables(env: Environment, account: AccountVariables = {}): Environment {
  const entries = Object.entries({ ...env, ...account })
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null))
}
