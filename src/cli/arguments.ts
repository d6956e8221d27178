/** The command line's grammar. */

import { Argument, Command, Option } from 'commander';
import type { SubcommandRun } from '../engine/command.ts';
import { MODES, type Mode, THEMES } from '../protocol/chat.ts';
import { BACKGROUND_ARGUMENT } from '../protocol/open-chats.ts';
import { addBackgroundCommands, type BackgroundInvocation } from './background-arguments.ts';
import type { Shell } from './completion/scripts.ts';
import { boolean, duration, parseCount, parseDollars } from './option-values.ts';
import type { ReportFlags, ReportName } from './reports/index.ts';
import { addReviewCommand, type ReviewInvocation } from './review-arguments.ts';
import {
  type ApiFlags,
  addServerCommands,
  apiInvocation,
  type ServerInvocation,
  type SharedFlags,
  withApiFlags,
} from './server-arguments.ts';

const REPORTS: [ReportName, string][] = [
  ['models', 'list the models of the provider in use, with windows and prices'],
  ['usage', 'show what the saved chats cost, by day, model and project'],
  ['doctor', 'check the key, server, model, sandbox and git'],
  ['config', 'print the effective settings, without secrets'],
];

/** Help and completion describe every command. */
const DESCRIBES_ALL = ['help', '--help', '-h', '__complete'];

const SHELLS: Shell[] = ['bash', 'zsh', 'fish'];

export interface RunFlags extends SharedFlags {
  prompt?: string;
  promptFile?: string;
  workspace?: string;
  promptType?: Mode;
  timeout: number;
  idleAbort: number;
  thinkingAbort: number;
  autoApprove: boolean;
  background?: boolean;
  leaveRunning?: boolean;
  critic?: boolean;
  criticIssueFile?: string;
  criticMaxRounds?: number;
  noPatchNudge?: boolean;
  nudgeTimeout: number;
  patchOut?: string;
  attempts?: number;
  attemptModels?: string[];
}

interface UndoFlags extends SharedFlags {
  workspace?: string;
  yes?: boolean;
}

export type Invocation =
  | { command: 'chat' | 'version'; flags: SharedFlags }
  | { command: 'report'; name: ReportName; flags: SharedFlags & ReportFlags }
  | { command: 'print'; flags: SharedFlags; text: string }
  | { command: 'feature'; flags: SharedFlags; run: SubcommandRun }
  | { command: 'completion'; flags: SharedFlags; shell: Shell }
  | { command: 'complete'; flags: SharedFlags; grammar: Command; words: string[] }
  | ServerInvocation
  | ReviewInvocation
  | BackgroundInvocation
  | { command: 'background-process'; flags: SharedFlags }
  | { command: 'run'; flags: RunFlags }
  | { command: 'undo'; flags: UndoFlags };

function withSharedFlags(command: Command): Command {
  return command
    .option('--resume [id]', "continue that chat, or this workspace's latest")
    .option('--provider <id>', 'provider for this run')
    .option('--model <id>', 'model for this run')
    .addOption(new Option('--prompt-mode <mode>', 'starting mode (default: agent)').choices(MODES))
    .option('--yolo', 'run without permission prompts; deny rules still hold')
    .option('--sandbox', 'run every command in the sandbox; refuses to start without one')
    .option('--max-cost <dollars>', 'make no new request once the chat has cost this much', parseDollars)
    .option('--trust', "apply the project's settings and MCP servers without asking")
    .option('--worktree', 'work in a copy of the repository, and leave this one alone')
    .option('--sidecar <path>', 'drive this program as the engine, over the stdio protocol')
    .option('--check <command>', 'a turn that changed files goes on until this passes')
    .option('--prove', "see whether each turn's tests fail without its change")
    .addOption(new Option('--theme <name>', 'colours').choices(THEMES))
    .option('--llm-backend <id>', 'backend for this run, such as llm-server')
    .option('--llm-url <url>', 'base URL, with or without /v1')
    .option('--llm-key <key>', 'API key')
    .option('--llm-model <id>', 'model')
    .option('--llm-target-port <port>', 'value of the X-Target-Port header');
}

function withRunFlags(command: Command): Command {
  return command
    .option('--prompt <text>', 'the task; beats --prompt-file')
    .option('--prompt-file <path>', 'read the task from a file, or from stdin for -')
    .option('--workspace <directory>', 'where to work (default: the current directory)')
    .addOption(new Option('--prompt-type <mode>', 'mode (default: agent)').choices(MODES))
    .addOption(duration('--timeout', 'limit for the turn; 0 for none', '600s'))
    .addOption(duration('--idle-abort', 'limit until the first tool call; 0 for none', '180s'))
    .addOption(duration('--thinking-abort', 'limit between later tool calls; 0 for none', '300s'))
    .option('--background', 'print the start marker and exit, while the chat goes on')
    .addOption(
      new Option('--leave-running', 'let servers and other jobs go on after the run').conflicts([
        'background',
        'sandbox',
        'worktree',
        'sidecar',
      ]),
    )
    .addOption(boolean('--auto-approve', 'approve each call that needs it; false denies').default(true))
    .addOption(
      boolean(
        '--critic',
        'have a second model review the patch (default: on as banya, or with a critic provider)',
      ),
    )
    .option('--critic-issue-file <path>', 'what the patch is judged against (default: the task)')
    .option('--critic-max-rounds <count>', 'how many reviews at most (default: 3)', parseCount)
    .option('--patch-out <path>', "write the run's patch there")
    .addOption(boolean('--no-patch-nudge', 'do not ask again when repo/ has no patch'))
    .addOption(duration('--nudge-timeout', 'limit for such a turn', '300s'))
    .option('--attempts <count>', 'solve the task this often in parallel, and apply the best', parseCount)
    .option('--attempt-models <ids>', 'the models of the attempts, with commas between', (ids) =>
      ids
        .split(',')
        .map((id) => id.trim())
        .filter(Boolean),
    );
}

/** Whether the first word that is neither a flag nor a flag's value is none of the commands so far. */
function namesOtherCommand({ options, commands }: Command, argv: string[]): boolean {
  const takesValue = (flag?: string): boolean =>
    options.some(
      ({ long, short, required, optional }) =>
        flag && (flag === long || flag === short) && (required || optional),
    );
  const first = argv.find((word, index) => !word.startsWith('-') && !takesValue(argv[index - 1]));

  return first !== undefined && !commands.some((command) => command.name() === first);
}

/** Prints help, the version or a usage error and exits, where the arguments call for that. */
export async function parseArguments(name: string, version: string, argv: string[]): Promise<Invocation> {
  if (argv[0] === BACKGROUND_ARGUMENT) {
    return { command: 'background-process', flags: {} };
  }

  const program = new Command(name)
    .description('An AI coding agent for the terminal. With no command, it opens a chat.')
    .usage('[options] [command]')
    .version(`${name} ${version}`, '-v, --version', 'print the version')
    .enablePositionalOptions()
    .helpCommand(true)
    .showHelpAfterError('Add --help for usage.');
  let invocation: Invocation = { command: 'chat', flags: {} };

  function choose(chosen: Invocation): void {
    invocation = chosen;
  }

  // Some 200 flags would delay every start, so a command gets the shared ones only when they may be read.
  const withFlagsIfUsed = (command: Command): Command =>
    argv.some((word) => word === command.name() || DESCRIBES_ALL.includes(word))
      ? withSharedFlags(command)
      : command;

  withSharedFlags(
    withApiFlags(
      program.option('-p, --print [text]', 'run one turn and print only the answer; piped stdin joins it'),
    ),
  )
    .argument('[words...]')
    .action((words: string[], { print, ...flags }: SharedFlags & ApiFlags & { print?: string | true }) => {
      if (print === undefined && words.length > 0) {
        program.error(`error: unknown command '${words[0]}'. To send a prompt, put -p before it.`);
      }

      const text = [...(typeof print === 'string' ? [print] : []), ...words].join(' ');

      invocation =
        apiInvocation(flags) ??
        (print === undefined ? { command: 'chat', flags } : { command: 'print', flags, text });
    });

  const run = withFlagsIfUsed(
    withRunFlags(program.command('run').description('do one task headless, reporting as NDJSON')),
  );

  run.action(() => choose({ command: 'run', flags: run.optsWithGlobals() }));

  program
    .command('undo')
    .description("take back the file changes of the workspace's latest turn")
    .option('--yes', 'do not ask; files in conflict are left alone')
    .option('--workspace <directory>', 'where the turn worked (default: the current directory)')
    .action((flags: UndoFlags) => choose({ command: 'undo', flags }));

  addReviewCommand(program, withFlagsIfUsed, choose);
  addBackgroundCommands(program, parseDollars, choose);
  addServerCommands(program, withFlagsIfUsed, choose);

  for (const [report, description] of REPORTS) {
    const command = withFlagsIfUsed(program.command(report).description(description));

    if (report === 'usage') {
      command.option('--json', 'print the figures as JSON');
    }

    if (report === 'models') {
      command.option('--refresh', 'fetch prices and windows from models.dev first');
    }

    command.action(() => choose({ command: 'report', name: report, flags: command.optsWithGlobals() }));
  }

  program
    .command('completion')
    .description('print the script that completes these commands in a shell')
    .addArgument(new Argument('<shell>', 'which shell').choices(SHELLS))
    .action((shell: Shell) => choose({ command: 'completion', flags: {}, shell }));

  withFlagsIfUsed(program.command('version').description('print the version')).action(() =>
    choose({ command: 'version', flags: {} }),
  );

  // The features must not load before the chat's first frame, so their commands join only when they may be meant.
  if (namesOtherCommand(program, argv) || argv.some((word) => DESCRIBES_ALL.includes(word))) {
    for (const add of await (await import('../features/index.ts')).loadSubcommands()) {
      add(program, (run, flags) => choose({ command: 'feature', flags, run }));
    }
  }

  // The completion scripts call this with a line that is half typed, which must not be parsed.
  if (argv[0] === '__complete') {
    return { command: 'complete', flags: {}, grammar: program, words: argv.slice(1) };
  }

  program.parse(argv, { from: 'user' });

  return invocation;
}
