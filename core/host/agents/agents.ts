import { existsSync } from 'node:fs'
import type { Conversation, KnownAgent } from '../../api/agents.ts'
import type { Emitter } from '../../api/emitter.ts'
import type { Pane, Purpose } from '../../api/panes.ts'
import { Refusal } from '../../api/refusal.ts'
import type { Manifest } from '../../detection/manifest.ts'
import { programName } from '../../panes/executable.ts'
import { processTrees } from '../../panes/process-tree.ts'
import { commandLine } from '../../panes/system.ts'
import { AgentManifests } from '../../store/agent-manifests.ts'
import type { Environment } from '../../panes/environment.ts'
import { realFolder } from '../../store/folders.ts'
import type { Kernel } from '../kernel.ts'
import type { Panes, PaneStart } from '../panes/panes.ts'
import { type Workspaces } from '../workspaces.ts'
import { promptArguments } from '../../panes/agent-command-line.ts'
import { Conversations } from './conversations.ts'
import { FirstPrompts } from './first-prompts.ts'
import { freePaneDocuments } from './pane-documents.ts'
import type { Prompts } from './prompts.ts'
import { getRestartCommand, getRestartDirectory, type LaunchRecord } from './restart-command.ts'
import { findAgent, withShims } from './shims.ts'

export interface AgentLaunch extends Omit<PaneStart, 'command' | 'purpose'> {
  agent: string
  prompt?: string
  /** The user's own arguments for the agent. */
  args?: string[]
  purpose?: Purpose
}

/** Starts agents, knows their conversations, and resumes them. */
export class Agents {
  readonly changed: Emitter<Conversation>
  readonly conversations: Conversations
  readonly #kernel: Kernel
  readonly #panes: Panes
  readonly #prompts: Prompts
  readonly #manifests: AgentManifests
  readonly #firstPrompts: FirstPrompts
  readonly #resuming = new Set<string>()

  constructor(kernel: Kernel, panes: Panes, prompts: Prompts, workspaces: Workspaces) {
    this.#kernel = kernel
    this.#panes = panes
    this.#prompts = prompts
    this.#manifests = new AgentManifests(kernel.home)
    this.conversations = new Conversations(kernel, panes)
    this.changed = this.conversations.changed
    this.changed.on(({ id, conversation_id }) => prompts.setConversation(id, conversation_id))
    this.#firstPrompts = new FirstPrompts({ kernel, panes, prompts, conversations: this.conversations })
    panes.outfit = (start) => withShims(kernel.home, this.#manifests, start)
    kernel.router.serve({
      'agent.list': () => this.known(),
      'agent.start': async (params) => {
        // A folder is opened in the window only for an agent that can start.
        const { cwd } = await panes.prepare({ ...params, command: [] })
        const workspace = workspaces.holding(params.workspace ?? cwd).id
        return this.launch({ ...params, workspace, exact_name: params.name !== undefined })
      },
      'agent.resume': ({ pane, environment }) => this.resume(pane, { environment }),
      'pane.restart': ({ pane }) => this.#restartPane(pane),
      'agent.conversations': async () => {
        await Promise.all(panes.live().map(({ id }) => this.catchUp(id)))
        return this.conversations.list(panes.list())
      },
    })
  }

  /** Reads what agents have done while no host ran. */
  async open(): Promise<this> {
    await this.conversations.open()
    // Not sooner: a hint about a turn that is long over would be taken for a new one.
    this.conversations.hinted.on(({ pane, event }) => this.#prompts.hint(pane, event))
    freePaneDocuments(this.#kernel, this.#panes, this.conversations)
    return this
  }

  names(): string[] {
    return this.#manifests.all().manifests.map(({ name }) => name)
  }

  async known(environment?: Environment): Promise<KnownAgent[]> {
    const env = environment ?? (await this.#panes.environment())
    return this.#manifests.all().manifests.map((manifest) => ({
      name: manifest.name,
      label: manifest.label,
      mcp: manifest.launch?.mcp ?? false,
      path: findAgent(this.#kernel.home, manifest, env) ?? null,
    }))
  }

  /** The first of these files from which an agent would load code, if it were started beside them. */
  configAmong(agent: string, files: string[]): string | undefined {
    const names = this.#manifests.get(agent).launch?.project_config ?? []
    return files.find((file) =>
      file
        .toLowerCase()
        .split('/')
        .some((part) => names.includes(part)),
    )
  }

  conversation(pane: string): Conversation | undefined {
    return this.conversations.get(pane)
  }

  /** The conversation with all that its agent has written so far, such as the reply that ended a turn. */
  async catchUp(pane: string): Promise<Conversation | undefined> {
    await this.conversations.catchUp(pane)
    return this.conversation(pane)
  }

  async launch({ prompt, args = [], purpose = 'agent', ...start }: AgentLaunch): Promise<Pane> {
    const { launch } = this.#manifests.get(start.agent)
    const prompting = prompt && launch ? promptArguments(launch, prompt, start.agent) : undefined
    const pane =
      (start.key === undefined ? undefined : this.#panes.byKey(start.key)) ??
      (await this.#panes.start({
        ...start,
        purpose,
        command: await this.#command(start, [...args, ...(prompting ?? [])]),
      }))
    if (this.#kernel.documents.get(`launch/${pane.id}`)) return pane
    if (prompt && start.task) this.#prompts.noteAutomaticTurn(pane, 1)
    if (prompt && !prompting) this.#prompts.queueOnce(pane.id, prompt, `first-${pane.id}`)
    // A task or a review notices by itself that no turn began.
    if (prompt && prompting && !start.task) this.#firstPrompts.track(pane.id, prompt)
    // A pane's environment is not stored, and a resume needs what was added to it.
    const prompt_arguments = prompting && { count: prompting.length, started_at: pane.started_at }
    this.#kernel.documents.set(`launch/${pane.id}`, {
      env: start.env,
      prompt_arguments,
    } satisfies LaunchRecord)
    return pane
  }

  /** Continues a conversation: in its own pane if that has exited, and in a new one beside a shell. */
  async resume(
    idOrName: string,
    { environment, movedTo }: Pick<PaneStart, 'environment'> & { movedTo?: string } = {},
  ): Promise<Pane> {
    const { id, name } = this.#panes.require(idOrName)
    await this.conversations.catchUp(id)
    const state = this.conversations.state(id)
    if (!state?.conversation_id || !state.prompted)
      throw new Refusal(`Flock knows of no conversation in "${name}".`)
    const { conversation_id, launch } = state
    const manifest = this.#manifests.get(launch.agent)
    if (!manifest.launch?.resume)
      throw new Refusal(`The manifest of ${manifest.label} does not say how it resumes.`)
    if (state.resumed_in) throw new Refusal(`That conversation went on in the pane ${state.resumed_in}.`)
    const holder = this.#resuming.has(conversation_id) ? id : this.#holder(id, conversation_id, manifest)
    if (holder) {
      throw new Refusal(
        `${manifest.label} still has that conversation open, in the pane ${holder}. End it first.`,
      )
    }

    this.#resuming.add(conversation_id)
    try {
      const pane = this.#panes.require(id)
      const env = this.#kernel.documents.get<Pick<PaneStart, 'env'>>(`launch/${id}`)?.env
      const directory = movedTo && !existsSync(state.cwd) ? movedTo : state.cwd
      const variables = { env, environment, account: launch.account }
      const start = { agent: launch.agent, cwd: realFolder(directory), task: pane.task, ...variables }
      const args = [manifest.launch.resume, conversation_id, ...launch.kept]
      if (pane.state === 'exited' && !pane.closed && pane.agent === start.agent && pane.cwd === start.cwd) {
        return await this.#panes.restart(id, { command: await this.#command(start, args), ...variables })
      }
      const { roles, task, workspace, size } = pane
      const next = await this.launch({ ...start, args, roles, task, workspace, size })
      await this.conversations.move(id, next.id)
      return next
    } finally {
      this.#resuming.delete(conversation_id)
    }
  }

  /** Starts an exited pane again: an agent under the account that it had, an interrupted shell where it was. */
  async #restartPane(idOrName: string): Promise<Pane> {
    const pane = this.#panes.require(idOrName)
    if (pane.agent) await this.conversations.catchUp(pane.id)
    return this.#panes.restart(pane.id, {
      command: getRestartCommand(this.#kernel, pane),
      cwd: getRestartDirectory(pane),
      account: pane.agent ? this.conversations.state(pane.id)?.launch.account : undefined,
    })
  }

  /** The pane of a process that has a conversation open. An agent's launcher can die and leave the agent running. */
  #holder(own: string, conversation_id: string, { programs }: Manifest): string | undefined {
    const holds = (id: string) => this.conversation(id)?.conversation_id === conversation_id
    const running = [own, ...this.#panes.live().map(({ id }) => id)].find(
      (id) => holds(id) && this.conversations.runs(id),
    )
    const left = processTrees([this.#panes.require(own)], [process.pid, this.#panes.host.pid]).get(own) ?? []
    const isAgent = (pid: number) =>
      commandLine(pid)
        .slice(0, 3)
        .some((word) => programs.includes(programName(word)))
    return running ?? (left.some(({ pid }) => isAgent(pid)) ? own : undefined)
  }

  async #command(start: Pick<AgentLaunch, 'agent' | 'cwd' | 'env' | 'environment'>, args: string[]) {
    const { command } = await this.#panes.prepare({ ...start, command: [] })
    return [...command, ...args]
  }
}
