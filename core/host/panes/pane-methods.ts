import type { Contract } from '../../api/contract.ts'
import type { Pane, TerminalTheme } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import { realFolder } from '../../store/folders.ts'
import { getRestartDirectory } from '../agents/restart-command.ts'
import type { Kernel } from '../kernel.ts'
import type { CallContext } from '../router.ts'
import type { WebListener } from '../web-listener.ts'
import type { Workspaces } from '../workspaces.ts'
import type { Panes } from './panes.ts'
import { terminalRoute } from './terminal-route.ts'

const THEME = 'terminal_theme'

/** Serves the `pane.*` methods and the terminal streams, and keeps each pane to its own. */
export function servePanes(kernel: Kernel, web: WebListener, panes: Panes, workspaces: Workspaces): void {
  const { router, documents } = kernel

  /** A pane may act on itself and on those that it started. For any other, the developer has to agree. */
  async function reach(
    method: keyof Contract,
    params: { pane: string },
    context: CallContext,
  ): Promise<Pane> {
    const target = panes.require(params.pane)
    const { caller } = context
    if (caller.kind === 'pane' && caller.pane !== target.id && caller.pane !== target.started_by) {
      await router.authorize(method, params, context)
    }
    return target
  }

  async function act(
    verb: 'pause' | 'resume',
    params: { pane: string } | { all: true },
    context: CallContext,
  ) {
    const method = `pane.${verb}` as const
    if ('all' in params && context.caller.kind === 'pane') await router.authorize(method, params, context)
    const targets = 'all' in params ? panes.live() : [running(await reach(method, params, context))]
    await panes[verb](...targets.map(({ id }) => id))
    return targets.map(({ id }) => panes.require(id))
  }

  function tellTheme(): void {
    const theme = documents.get<TerminalTheme>(THEME)
    if (theme) kernel.background('Sending the theme', () => panes.host.call('theme', theme))
  }

  tellTheme()
  panes.host.connected.on(tellTheme)
  web.route('terminal', terminalRoute(kernel))
  router.serve({
    'pane.start': async (params, context) => {
      const starter = context.caller.kind === 'pane' ? panes.require(context.caller.pane) : undefined
      const roles =
        params.roles ?? (starter && !starter.roles.includes('drafter') ? starter.roles : ['drafter'])
      const promoted = starter && roles.some((role) => !starter.roles.includes(role))
      if (promoted) {
        await router.authorize('pane.start', { ...params, environment: undefined }, context)
      }
      // A folder is opened in the window only for a command that can start.
      const { cwd } = await panes.prepare(params)
      return panes.start({
        ...params,
        roles,
        exact_name: params.name !== undefined,
        purpose: params.agent ? 'agent' : params.command.length > 0 ? 'command' : 'shell',
        workspace: starter?.workspace ?? workspaces.holding(params.workspace ?? cwd).id,
        // What the developer has allowed is theirs, and speaks for itself.
        started_by: promoted ? undefined : starter?.id,
      })
    },
    'pane.list': ({ all }) => (all ? panes.all() : panes.list()),
    'pane.read': async ({ pane, all }) => ({ text: await panes.read(pane, { all }) }),
    'pane.send': async (params, context) =>
      panes.write((await reach('pane.send', params, context)).id, params.text),
    'pane.wait': async ({ pane, until }, { signal }) => {
      const found = await panes.until(
        pane,
        ({ state }) => state === 'exited' || until.includes(state),
        signal,
      )
      if (until.includes(found.state)) return found
      throw new Refusal(`The pane "${found.name}" has exited, so it will not become ${until.join(' or ')}.`)
    },
    'pane.pause': (params, context) => act('pause', params, context),
    'pane.resume': (params, context) => act('resume', params, context),
    'pane.close': async (params, context) => panes.close((await reach('pane.close', params, context)).id),
    'pane.rename': async ({ pane, name }) => {
      const { id } = panes.require(pane)
      await panes.host.call('rename', { id, name })
      return panes.require(id)
    },
    'pane.check_restart': ({ pane }) => void realFolder(getRestartDirectory(panes.require(pane))),
    'pane.attach': async (params, context) => {
      const { id } = running(await reach('pane.attach', params, context))
      if (context.caller.kind === 'pane' && context.caller.pane === id) {
        throw new Refusal('A pane cannot attach to itself.')
      }
      return { id, ticket: await panes.host.call('ticket', { id }) }
    },
    'pane.theme': async (theme) => {
      documents.set(THEME, theme)
      await panes.host.call('theme', theme)
    },
  })
}

function running(pane: Pane): Pane {
  if (pane.state === 'exited') throw new Refusal(`The pane "${pane.name}" has exited.`)
  return pane
}
