import { z } from 'zod'
import type { Methods } from './method.ts'
import { LineComment, MAX_LINE_COMMENTS, OptionalText, Severity, Text, Verdict } from './speech.ts'

export const MAX_RECIPIENTS = 32
/** How many messages one reading of an inbox gives. The rest go on waiting. */
export const MAX_INBOX = 200

/** A participant's id is a pane's id, or `operator`, `checker` or `integrator`. */
export const Party = z.object({ id: z.string(), name: z.string() })
export type Party = z.infer<typeof Party>

/** A message as it was signed. Its kind and body are whatever was sent: the grammar may refuse them. */
export const Envelope = z.object({
  id: z.string(),
  sender: z.string(),
  /** The sender's own count of what it has sent. */
  number: z.number(),
  recipients: z.array(z.string()),
  kind: z.string(),
  claim: z.string().nullable(),
  version: z.number().nullable(),
  digest: z.string().nullable(),
  /** The messages that this one rests on. */
  basis: z.array(z.string()),
  body: z.unknown(),
  signature: z.string(),
})
export type Envelope = z.infer<typeof Envelope>

export const Rejection = z.object({ cause: z.enum(['grammar', 'role', 'stale', 'state']), why: z.string() })
export type Rejection = z.infer<typeof Rejection>

export const Message = Envelope.extend({
  at: z.number(),
  sender_name: z.string(),
  /** What it says, in one line. */
  text: z.string(),
  rejected: Rejection.nullable(),
  /** `order` counts all that this recipient has received. A pane receives a message when it reads it. */
  arrivals: z.array(z.object({ recipient: z.string(), order: z.number(), at: z.number() })),
})
export type Message = z.infer<typeof Message>

export const Name = z.string().min(1).max(200)
const about = {
  claim: Name.describe('The id of the claim, such as c1.'),
  digest: Name.optional().describe('The digest that you examined. It is refused if the claim has moved on.'),
  to: z.array(Name).max(MAX_RECIPIENTS).optional().describe('Recipients. By default, everyone involved.'),
}
const Sent = z.object({ id: z.string() })

export const messageMethods = {
  'message.vote': {
    summary:
      'Gives your verdict on a claim: verified, unsure or refuted. Vote once. To change your mind, name your earlier vote in `supersedes`; two different verdicts without it freeze the claim.',
    access: 'anyone',
    tool: 'vote',
    params: z.strictObject({
      ...about,
      verdict: Verdict,
      reason: Text.optional(),
      supersedes: Name.optional().describe('The id of your earlier vote.'),
    }),
    result: Sent,
  },
  'message.critique': {
    summary:
      'Objects to a claim. A major critique blocks it and goes to its author, until you vote verified on its current version. A minor one is a remark.',
    access: 'anyone',
    tool: 'critique',
    params: z
      .strictObject({
        ...about,
        severity: Severity,
        text: OptionalText.default(''),
        comments: z.array(LineComment).max(MAX_LINE_COMMENTS).default([]),
      })
      .refine(
        ({ text, comments }) => text !== '' || comments.length > 0,
        'A critique must say what is wrong.',
      ),
    /** `held` says why a major critique does not go to its author yet. */
    result: Sent.extend({ held: z.string().optional() }),
  },
  'message.inbox': {
    summary: 'Gives the messages that are waiting for you, in the order of their arrival.',
    access: 'anyone',
    tool: 'inbox',
    params: z.strictObject({ all: z.boolean().default(false).describe('Also those you have read before.') }),
    result: z.array(Message),
  },
} satisfies Methods
