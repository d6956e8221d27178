/** Reads the process, and hands over to the one front end that the arguments ask for. */

import { homedir } from 'node:os';
import manifest from '../package.json' with { type: 'json' };
import { type Invocation, parseArguments } from './cli/arguments.ts';
import type { EngineOptions } from './engine/configuration/options.ts';
import { EXIT_CODES, exitCodeOf } from './frontends/exit-codes.ts';
import { printDiagnostic } from './frontends/headless.ts';
import { deferClient } from './link/deferred.ts';
import { productVariable } from './platform/environment.ts';
import type { Client } from './protocol/client/client.ts';
import { BananaError, failureOf } from './protocol/errors.ts';

type FrontEnd = (client: Client) => Promise<number>;

function currentDirectory(): string {
  try {
    return process.cwd();
  } catch {
    throw new BananaError('not_found', 'The current directory has been deleted. Change to another one.');
  }
}

function engineOptions(commandName: string, invocation: Invocation): EngineOptions {
  const { flags } = invocation;
  const runFlags = invocation.command === 'run' ? invocation.flags : undefined;

  return {
    host: { env: { ...process.env }, cwd: currentDirectory(), home: homedir() },
    commandName,
    workspace: 'workspace' in flags ? flags.workspace : undefined,
    interactive: invocation.command === 'chat',
    choice: {
      provider: flags.provider,
      backend: flags.llmBackend,
      model: flags.model ?? flags.llmModel,
      baseUrl: flags.llmUrl,
      apiKey: flags.llmKey,
      targetPort: flags.llmTargetPort,
    },
    mode: runFlags?.promptType ?? flags.promptMode,
    theme: flags.theme,
    yolo: flags.yolo,
    maxCost: flags.maxCost,
    sandbox: flags.sandbox,
    check: flags.check,
    critic: runFlags?.critic,
    trust: flags.trust,
  };
}

async function loadFrontEnd(commandName: string, invocation: Invocation): Promise<FrontEnd> {
  const { resume } = invocation.flags;

  if (invocation.command === 'run') {
    const { runTask } = await import('./frontends/run/main.ts');

    return (client) => runTask(client, { ...invocation.flags, commandName });
  }

  if (invocation.command === 'print') {
    const { runPrint } = await import('./frontends/print/main.ts');

    return (client) => runPrint(client, { text: invocation.text, resume });
  }

  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new BananaError(
      'unsupported',
      `The chat needs a terminal. In a script, use ${commandName} -p or ${commandName} run.`,
    );
  }

  const { runChat } = await import('./frontends/tui/main.ts');

  // The chat ends by printing how to resume it, which must not lead out of its worktree.
  const command = invocation.flags.worktree ? `${commandName} --worktree` : commandName;

  return (client) =>
    runChat(client, { resume, env: process.env, version: manifest.version, commandName: command });
}

async function openClient({ flags }: Invocation, options: EngineOptions): Promise<Client> {
  const sidecar = flags.sidecar ?? productVariable(options.host.env, 'CORE_BIN');

  return sidecar === undefined
    ? (await import('./features/index.ts')).createBanana(options)
    : (await import('./link/sidecar/client.ts')).createSidecarClient(sidecar, options);
}

/** Runs a front end that works with one engine. */
async function drive(commandName: string, invocation: Invocation, options: EngineOptions): Promise<number> {
  const frontEnd = await loadFrontEnd(commandName, invocation);
  let endLog: (() => Promise<void>) | undefined;

  async function open(): Promise<Client> {
    const opened = await openClient(invocation, options);

    if (options.interactive) {
      endLog = (await import('./cli/run-log.ts')).keepRunLog(opened, options);
    }

    return opened;
  }

  const client = invocation.command === 'chat' ? deferClient(open) : await open();

  try {
    return await frontEnd(client);
  } finally {
    await client.close().finally(() => endLog?.());
  }
}

async function dispatch(commandName: string, invocation: Invocation): Promise<number> {
  if (invocation.command === 'version') {
    process.stdout.write(`${commandName} ${manifest.version}\n`);

    return EXIT_CODES.done;
  }

  if (invocation.command === 'completion') {
    const { completionScript } = await import('./cli/completion/scripts.ts');

    process.stdout.write(completionScript(invocation.shell, commandName));

    return EXIT_CODES.done;
  }

  if (invocation.command === 'complete') {
    const { completionsFor } = await import('./cli/completion/candidates.ts');

    process.stdout.write(completionsFor(invocation.grammar, invocation.words));

    return EXIT_CODES.done;
  }

  const options = engineOptions(commandName, invocation);

  if (invocation.command === 'report') {
    const { printReport } = await import('./cli/reports/index.ts');

    return printReport(invocation.name, options, invocation.flags.json ?? false);
  }

  if (invocation.command === 'mcp') {
    return (await import('./features/mcp/subcommand.ts')).runMcpCommand(invocation.request, options);
  }

  if (invocation.command === 'undo') {
    const { runUndo } = await import('./frontends/undo/main.ts');
    const { undoLatest } = await import('./features/undo/latest.ts');

    return runUndo((answer) => undoLatest(options, answer), invocation.flags);
  }

  if (invocation.command === 'relay') {
    return (await import('./cli/relay.ts')).runRelay(invocation.flags, options.host);
  }

  if (invocation.command === 'api' || invocation.command === 'core' || invocation.command === 'acp') {
    return (await import('./cli/serve.ts')).serve(invocation, options, manifest.version);
  }

  if (invocation.flags.worktree) {
    const { inWorktree } = await import('./features/attempts/worktree-run.ts');

    return inWorktree(
      options,
      printDiagnostic,
      (moved) => drive(commandName, invocation, moved),
      invocation.flags.resume,
    );
  }

  return drive(commandName, invocation, options);
}

/** `commandName` is the name that the program was started by: `banana` or `banya`. */
export async function main(commandName: string): Promise<void> {
  try {
    process.exitCode = await dispatch(
      commandName,
      parseArguments(commandName, manifest.version, process.argv.slice(2)),
    );
  } catch (error) {
    // Only a fault of our own gets a stack trace.
    const isExpected = error instanceof BananaError || !(error instanceof Error);

    printDiagnostic(isExpected ? failureOf(error).message : (error.stack ?? error.message));
    process.exitCode = exitCodeOf(failureOf(error));
  }
}
