import { z } from 'zod'
import type { Methods } from './method.ts'

const none = z.strictObject({})

export const hostMethods = {
  'host.sign_in_url': {
    summary: 'Gives a URL that signs one browser in, once.',
    access: 'operator',
    params: none,
    result: z.object({ url: z.string() }),
  },
  'host.link': {
    summary: 'Lends `flk connect` a token for the web listener, for as long as this connection lasts.',
    access: 'operator',
    params: none,
    result: z.object({ address: z.string(), token: z.string(), version: z.string() }),
  },
  'host.stop': {
    summary: 'Ends every pane, the pane host and the host.',
    access: 'operator',
    params: none,
    result: z.void(),
  },
  'host.step_down': {
    summary: 'Ends a background host so that another can take over. Panes live on.',
    access: 'operator',
    // Not strict, since it comes from later versions too.
    params: z.object({ pane_protocol: z.int().optional() }),
    result: z.void(),
  },
  'view.watch': {
    summary: 'Sends all that the window shows as `view.changed`, then each change to it.',
    access: 'operator',
    params: none,
    result: z.void(),
  },
  'events.watch': {
    summary: 'Sends everything that happens from now on, each as an `event`, or one `type` of event.',
    access: 'anyone',
    params: z.strictObject({ type: z.string().optional() }),
    result: z.void(),
  },
} satisfies Methods
