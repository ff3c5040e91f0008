import type { Command } from 'commander'
import { description, version } from '../../package.json'
import { addAgentCommands } from './commands/agents.ts'
import { addAuthoringCommands } from './commands/authoring.ts'
import { addClaimCommands } from './commands/claims.ts'
import { addCompletionCommands } from './commands/completion.ts'
import { addConnectCommands } from './commands/connect.ts'
import { addDemoCommand } from './commands/demo.ts'
import { addDetectCommand } from './commands/detect.ts'
import { addDoctorCommand } from './commands/doctor.ts'
import { addEvolveCommand } from './commands/evolve.ts'
import { addFieldCommands } from './commands/field.ts'
import { addHostCommands } from './commands/host.ts'
import { addLandingCommands } from './commands/landing.ts'
import { addOpenCommand } from './commands/open.ts'
import { addPaneCommands } from './commands/pane.ts'
import { addProtocolCommands } from './commands/protocol.ts'
import { addRecordingCommands } from './commands/recordings.ts'
import { addRunCommands } from './commands/runs.ts'
import { addSpeechCommands } from './commands/speech.ts'
import { addSupervisionCommands } from './commands/supervision.ts'
import { addTaskCommands } from './commands/tasks.ts'
import { configureHelp } from './help.ts'
import { offerCurrentRepository } from './moved-repository.ts'
import { TextCommand } from './text-command.ts'

/**
 * Every command of `flk`, under its heading in the help; each has examples in examples.ts. Every command pays
 * for what these files import, so they import the contract as types only, and load anything heavy when needed.
 */
const GROUPS: Record<string, ((program: Command) => void)[]> = {
  'Panes and agents:': [
    (program) => addSupervisionCommands(program, addPaneCommands(program)),
    addAgentCommands,
    addDetectCommand,
  ],
  'Runs and tasks:': [addRunCommands, addTaskCommands, addAuthoringCommands, addEvolveCommand],
  'Claims and messages:': [addClaimCommands, addSpeechCommands, addProtocolCommands],
  'Checks and landing:': [addLandingCommands],
  'Field and blackboard:': [addFieldCommands],
  'Recordings:': [addRecordingCommands],
  'Flock itself:': [
    addDemoCommand,
    addHostCommands,
    addConnectCommands,
    addDoctorCommand,
    addCompletionCommands,
  ],
}

/** Declaring all commands takes a third as long as Node takes to start, so this stops at the one `wanted`. */
export function createProgram(wanted?: string): Command {
  const program = new TextCommand('flk')
    .description(description)
    // With a short form, commander would take the start of a text such as -Vx for it.
    .version(version, '--version')
    .option('--json', 'print one JSON value and nothing else')
    .exitOverride()
  configureHelp(program)
  program.hook('preAction', () => offerCurrentRepository(program.args[0] ?? ''))
  const found = () => program.commands.some((command) => command.name() === wanted)
  for (const [heading, group] of Object.entries(GROUPS)) {
    for (const add of group) if (!found()) add(program.commandsGroup(heading))
  }
  addOpenCommand(program)
  return program
}
