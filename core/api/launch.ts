import { z } from 'zod'

const words = z.array(z.string()).default([])

/** The `[launch]` table of a manifest: how an agent is started, and what is added for that launch alone. */
export const Launch = z.strictObject({
  /** Added to the user's arguments. `{files}` stands for the folder that holds `files`. */
  args: words,
  /** Variables that hold JSON. Each table is merged into what the user has there. */
  json_env: z.record(z.string(), z.record(z.string(), z.json())).default({}),
  files: z
    .record(z.string().regex(/^(?!.*\.\.)[\w.-]+(\/[\w.-]+)*$/, 'Give a relative path.'), z.string())
    .default({}),
  /** Whether it has the tools of `flk mcp` once these are added. Without them it cannot review. */
  mcp: z.boolean().default(false),
  /** The files and folders of a project from which it loads hooks, plugins or servers, and so runs code. */
  project_config: z.array(z.string()).default([]),
  /** The last arguments, with `{prompt}` in one. Without them the first prompt is typed like any other. */
  prompt: z
    .array(z.string())
    .refine((args) => args.some((arg) => arg.includes('{prompt}')), 'One of them must hold {prompt}.')
    .optional(),
  /** The option or subcommand that a conversation's id follows. */
  resume: z.string().optional(),
  /** More variables that select its account. Their values are stored, and a resume restores them. */
  account_env: z
    .array(
      z
        .string()
        .refine(
          (name) => !/(KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE|CREDENTIAL|AUTH)S?$/i.test(name),
          'The value of this variable would be stored on disk, so it must not be a credential.',
        ),
    )
    .default([]),
  transcript: z.enum(['claude', 'codex', 'gemini']).optional(),
  /** Subcommands and options with which it holds no conversation. Nothing is added then. */
  plain: words,
  /** Options that take no value, and those that take several. Any other takes one, if one follows. */
  switches: words,
  lists: words,
  /** Options that choose a conversation, and others that must not be repeated. A resume drops both. */
  selectors: words,
  once: words,
})
export type Launch = z.infer<typeof Launch>
