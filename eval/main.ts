/** `npm run eval`: the built program on small repository tasks, judged by hidden tests. */
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { EXIT_CODES } from '../src/frontends/exit-codes.ts';
import { BananaError } from '../src/protocol/errors.ts';
import { banana, piIn } from './comparison/agents.ts';
import { runEqualTrial } from './comparison/trial.ts';
import { report, verdictInWords } from './report.ts';
import { canGrade } from './repository.ts';
import { loadTasks, type Task } from './tasks.ts';
import { type Mode, type Result, runTrial, type Setup, type Trial } from './trial.ts';

const MINUTE_MS = 60_000;
const MAX_MINUTES = 10_000;

interface Flags {
  tasks?: string[];
  check?: boolean;
  both?: boolean;
  taskMinutes: number;
  minutes?: number;
  settings?: string;
  results: string;
  agent?: 'banana' | 'pi';
  server?: string;
  serverModel?: string;
  pi: string;
  requests: number;
  replyTokens: number;
  window: number;
}

type Runner = (task: Task, mode: Mode, setup: Setup) => Promise<Trial>;

function parseMinutes(text: string): number {
  if (!(Number(text) > 0 && Number(text) <= MAX_MINUTES)) {
    throw new InvalidArgumentError(`Give a number of minutes above 0 and up to ${MAX_MINUTES}.`);
  }

  return Number(text);
}

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) {
    throw new InvalidArgumentError('Give a whole number above 0.');
  }

  return Number(text);
}

function parseFile(path: string): string {
  if (!existsSync(path)) {
    throw new InvalidArgumentError('There is no such file.');
  }

  return path;
}

/** Aborts at the time limit, or at Ctrl+C. */
function stopSignal(minutes: number | undefined): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => controller.abort();

  process.on('SIGINT', stop).on('SIGTERM', stop);

  if (minutes) {
    setTimeout(stop, minutes * MINUTE_MS).unref();
  }

  return controller.signal;
}

function runnerFor(flags: Flags, passedOn: string[]): Runner {
  const { server, serverModel: model, window, requests, replyTokens } = flags;

  if (!flags.agent) {
    return runTrial;
  }

  if (!server || !URL.canParse(server) || !model) {
    throw new BananaError('config', '--agent needs --server with a URL, and --server-model.');
  }

  if (passedOn.length > 0) {
    throw new BananaError(
      'config',
      `With --agent no flag goes to the agent. Leave out ${passedOn.join(' ')}.`,
    );
  }

  const agent = flags.agent === 'pi' ? piIn(flags.pi) : banana;

  return (task, _mode, setup) =>
    runEqualTrial(task, agent, { server, model, window, requests, replyTokens }, setup);
}

async function runTrials(
  run: Runner,
  tasks: Task[],
  modes: Mode[],
  setup: Setup,
  flags: Flags,
): Promise<Result[]> {
  const startedAt = new Date().toISOString();
  const results: Result[] = [];

  for (const task of tasks) {
    for (const mode of modes) {
      if (setup.signal.aborted) {
        return results;
      }

      const { result, ...details } = await run(task, mode, setup);
      const line = { startedAt, agent: flags.agent, ...result, ...details };

      results.push(result);
      appendFileSync(flags.results, `${JSON.stringify(line)}\n`);
      console.error(`${task.name} ${mode}: ${verdictInWords(result)} (${result.ended}, ${result.seconds} s)`);

      // A provider that does not serve one task would not serve the next.
      if (result.solved === null && !setup.signal.aborted) {
        console.error(result.error);
        process.exitCode = EXIT_CODES.failure;

        return results;
      }
    }
  }

  return results;
}

async function evaluate(flags: Flags, passedOn: string[]): Promise<void> {
  const tasks = loadTasks(flags.tasks);
  const run = runnerFor(flags, passedOn);
  const modes: Mode[] = flags.both ? ['plain', 'check'] : [flags.check ? 'check' : 'plain'];

  if (tasks.some(({ language }) => language === 'python') && !canGrade('python')) {
    throw new BananaError('config', 'The Python tasks need python3. Install it, or add --tasks=-ts-.');
  }

  // A file that cannot be written should show before anything is spent.
  mkdirSync(dirname(flags.results), { recursive: true });
  appendFileSync(flags.results, '');

  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'banana-eval-')));
  const setup: Setup = {
    directory: join(scratch, 'run'),
    flags: passedOn,
    settings: flags.settings,
    taskLimitMs: Math.ceil(flags.taskMinutes * MINUTE_MS),
    signal: stopSignal(flags.minutes),
  };

  try {
    console.log(report(tasks, modes, await runTrials(run, tasks, modes, setup, flags)));
    console.error(`Results are in ${resolve(flags.results)}`);
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** An option of the comparison, which without `--agent` would be ignored. */
function forAgent(flags: string, description: string): Option {
  return new Option(flags, description).implies({ agent: 'banana' });
}

const command = new Command('npm run eval --')
  .description('Runs the evaluation tasks. Any other flag goes to `banana run`.')
  .option('--tasks <parts>', 'only tasks whose names hold one of these, with commas between', (text) =>
    text
      .split(',')
      .map((part) => part.trim())
      .filter(Boolean),
  )
  .option('--check', "give the agent each task's visible tests as --check")
  .addOption(new Option('--both', 'run each task plain, then with --check').conflicts('check'))
  .option('--task-minutes <number>', 'limit for one run', parseMinutes, 10)
  .option('--minutes <number>', 'limit for all runs', parseMinutes)
  .option('--settings <path>', 'a config.json for the runs', parseFile)
  .option('--results <path>', 'the JSONL file to append to', 'eval/results.jsonl')
  .addOption(
    new Option('--agent <name>', 'run this agent confined, on terms that are the same for each')
      .choices(['banana', 'pi'])
      .conflicts(['check', 'both', 'settings']),
  )
  .addOption(forAgent('--server <url>', 'the base URL of a Chat Completions server that needs no key'))
  .addOption(forAgent('--server-model <id>', "that server's model"))
  .addOption(forAgent('--pi <folder>', 'where npm installed pi').default('eval/pi'))
  .addOption(forAgent('--requests <count>', 'limit for one run').argParser(parseCount).default(8))
  .addOption(forAgent('--reply-tokens <count>', 'limit for one reply').argParser(parseCount).default(600))
  .addOption(forAgent('--window <tokens>', "the server's context size").argParser(parseCount).default(8192))
  .allowUnknownOption()
  .allowExcessArguments()
  .parse();

try {
  await evaluate(command.opts<Flags>(), command.args);
} catch (error) {
  if (!(error instanceof BananaError)) {
    throw error;
  }

  command.error(error.message);
}
