import { InvalidArgumentError, type Command } from 'commander'
import { numberFrom } from '../arguments.ts'
import { print } from '../output.ts'
import { note } from '../progress.ts'

interface Options {
  flk?: string
  sshConfig?: string
  port?: number
}

function destination(text: string): string {
  if (/^[^\s-]\S*$/.test(text)) return text
  throw new InvalidArgumentError(
    'Give USER@HOST, or a Host from your ssh config, which is the place for options.',
  )
}

async function connect(name: string, { port, ...options }: Options, command: Command): Promise<void> {
  const { NearEnd } = await import('../remote/near-end.ts')
  const { openViewer, untilInterrupted, whileOpen } = await import('../viewer.ts')
  let last = `Disconnected. Flock goes on running on ${name}.`
  await untilInterrupted(async (signal) => {
    const near = new NearEnd({ name, ...options }, signal)
    await near.open(port)
    const viewer = await openViewer(near.signInUrl, { ...command.optsWithGlobals(), signal })
    print(command, viewer.shown, (shown) =>
      shown.window === 'browser'
        ? `Showing ${name}, until Ctrl+C. Its agents go on after that. This signs one browser in:\n${shown.url}`
        : `Showing ${name}, until you close the window. Its agents go on after that.`,
    )
    await whileOpen(
      viewer,
      near.keepUp().then(() => (last = `Flock was stopped on ${name}.`)),
    )
  })
  note(last)
}

export function addConnectCommands(program: Command): void {
  program
    .command('connect')
    .description("show another machine's Flock here, through your own ssh")
    .argument('<destination>', 'USER@HOST, or a Host from your ssh config', destination)
    .option('--flk <path>', 'where flk is on that machine, if no shell there finds it')
    .option('-F, --ssh-config <file>', 'an ssh config to use in place of your own')
    .option('--port <n>', 'the loopback port to listen on here', numberFrom(0, 65535))
    .action(connect)

  program
    .command('link <version>', { hidden: true })
    .description('the far end of `flk connect`')
    .action(async (version: string) => (await import('../remote/far-end.ts')).serveLink(version))
}
