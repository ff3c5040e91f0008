import { z } from 'zod'
import type { Methods } from './method.ts'

/** The keys of `settings.json` in the data folder. Each has a default. */
export const Settings = z.strictObject({
  theme: z.enum(['system', 'light', 'dark']).default('system'),
  font_family: z.string().trim().min(1).max(200).default('JetBrains Mono'),
  font_size: z.number().min(8).max(32).default(13),
  line_height: z.number().min(1).max(2).default(1),
  cursor_style: z.enum(['block', 'bar', 'underline']).default('block'),
  gpu: z.boolean().default(true),
  copy_on_select: z.boolean().default(false),
  /** On macOS, Option with a key sends Esc and that key, in place of the layout's character. */
  option_as_meta: z.boolean().default(false),
  screen_reader: z.boolean().default(false),
  notifications: z.boolean().default(true),
  /** Run for each new item of Needs you. Empty for none. */
  needs_you_command: z.string().max(2000).default(''),
  /** The command that Open in editor runs, with the path added. Empty means the first known editor on the PATH. */
  editor: z.string().trim().max(1000).default(''),
  /** A command's id, and the key that replaces its own. An empty key leaves it with none. */
  keys: z.record(z.string().max(100), z.string().max(100)).default({}),
})
export type Settings = z.infer<typeof Settings>

/** The one row of its collection. While the file has a `problem`, `values` are the last good ones. */
export interface SettingsRow {
  id: 'settings'
  values: Settings
  file: string
  problem: string | null
}

export const settingsMethods = {
  'settings.set': {
    summary: 'Changes the settings that it names. A null returns one to its default.',
    access: 'operator',
    params: z.record(z.string(), z.unknown()),
    result: Settings,
  },
} satisfies Methods
