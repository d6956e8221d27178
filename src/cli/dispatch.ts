/** Runs what the command line asks for. Each subcommand loads only when it is chosen. */

import manifest from '../../package.json' with { type: 'json' };
import type { EngineOptions } from '../engine/configuration/options.ts';
import { EXIT_CODES } from '../frontends/exit-codes.ts';
import { diagnosticPrinter, print, printDiagnostic } from '../frontends/headless.ts';
import { deferClient } from '../link/deferred.ts';
import { productVariable } from '../platform/environment.ts';
import type { Client } from '../protocol/client/client.ts';
import { BananaError } from '../protocol/errors.ts';
import type { Host } from '../protocol/host.ts';
import type { Invocation } from './arguments.ts';
import { Departure } from './departure.ts';
import { engineOptions } from './engine-options.ts';

type FrontEnd = (client: Client) => Promise<number>;

async function loadFrontEnd(
  commandName: string,
  invocation: Invocation,
  { env }: Host,
  move?: Departure,
): Promise<FrontEnd> {
  const { resume } = invocation.flags;

  if (invocation.command === 'run') {
    const { runTask } = await import('../frontends/run/main.ts');

    return (client) => runTask(client, invocation.flags);
  }

  if (invocation.command === 'review') {
    const { runReview } = await import('../frontends/review/main.ts');

    return (client) => runReview(client, invocation.flags);
  }

  if (invocation.command === 'print') {
    const { runPrint } = await import('../frontends/print/main.ts');

    return (client) => runPrint(client, { text: invocation.text, resume });
  }

  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new BananaError(
      'unsupported',
      `The chat needs a terminal. In a script, use ${commandName} -p or ${commandName} run.`,
    );
  }

  const { runChat } = await import('../frontends/tui/main.ts');

  // The chat ends by printing how to resume it, which must not lead out of its worktree.
  const command = invocation.flags.worktree ? `${commandName} --worktree` : commandName;

  return (client) => runChat(client, { resume, env, version: manifest.version, commandName: command, move });
}

async function openClient({ flags }: Invocation, options: EngineOptions): Promise<Client> {
  const sidecar = flags.sidecar ?? productVariable(options.host.env, 'CORE_BIN');

  return sidecar === undefined
    ? (await import('../features/index.ts')).createBanana(options)
    : (await import('../link/sidecar/client.ts')).createSidecarClient(sidecar, options);
}

/** Runs a front end that works with one engine. */
async function drive(
  commandName: string,
  invocation: Invocation,
  options: EngineOptions,
  departure?: Departure,
): Promise<number> {
  const frontEnd = await loadFrontEnd(commandName, invocation, options.host, departure);
  let endLog: (() => Promise<void>) | undefined;

  async function open(): Promise<Client> {
    const opened = await openClient(invocation, options);

    if (options.interactive) {
      endLog = (await import('./run-log.ts')).keepRunLog(opened, options);
    }

    return opened;
  }

  const client = invocation.command === 'chat' ? deferClient(open) : await open();

  try {
    return await frontEnd(client);
  } finally {
    await departure?.settle();
    await client.close().finally(() => endLog?.());
  }
}

async function work(
  commandName: string,
  invocation: Invocation,
  options: EngineOptions,
  departure?: Departure,
): Promise<number> {
  const run = (where: EngineOptions): Promise<number> => drive(commandName, invocation, where, departure);

  if (!invocation.flags.worktree) {
    return run(options);
  }

  const { inWorktree } = await (await import('../features/attempts/index.ts')).loadWorktreeRun();

  return inWorktree(
    options,
    printDiagnostic,
    run,
    invocation.flags.resume,
    () => departure?.moved !== undefined,
  );
}

/** The chat on a terminal, which may join one that is running, and may end by going to the background. */
async function chat(commandName: string, invocation: Invocation, options: EngineOptions): Promise<number> {
  const { flags } = invocation;
  const running =
    flags.resume !== undefined &&
    process.stdin.isTTY &&
    (await (await import('./resume-offer.ts')).offerToAttach(options, flags.resume));

  if (running) {
    return (await import('./background-commands.ts')).attach(commandName, options.host, running, {});
  }

  const departure = new Departure();
  const exitCode = await work(
    commandName,
    invocation,
    { ...options, interactive: true, holder: departure },
    departure,
  );

  if (departure.moved) {
    await (await import('./background-launch.ts')).continueInBackground(options, flags, departure.moved);
  }

  return exitCode;
}

function printed(text: string): number {
  process.stdout.write(text);

  return EXIT_CODES.done;
}

/** `readHost` is called only by a command that works in a folder. */
export async function dispatch(
  commandName: string,
  invocation: Invocation,
  readHost: () => Host,
): Promise<number> {
  switch (invocation.command) {
    case 'version':
      return printed(`${commandName} ${manifest.version}\n`);
    case 'completion':
      return printed(
        (await import('./completion/scripts.ts')).completionScript(invocation.shell, commandName),
      );
    case 'complete':
      return printed(
        (await import('./completion/candidates.ts')).completionsFor(invocation.grammar, invocation.words),
      );
  }

  const options = engineOptions(commandName, invocation.flags, readHost());

  switch (invocation.command) {
    case 'ps':
    case 'attach':
    case 'send':
    case 'stop':
      return (await import('./background-commands.ts')).runBackgroundCommand(
        commandName,
        invocation,
        options.host,
      );
    case 'background-process':
      return (await import('./background-process.ts')).runBackgroundProcess(options.host);
    case 'report':
      return (await import('./reports/index.ts')).printReport(invocation.name, options, invocation.flags);
    case 'feature':
      return (await invocation.run(options, { print, warn: printDiagnostic, emit: diagnosticPrinter() }))
        ? EXIT_CODES.done
        : EXIT_CODES.usage;
    case 'undo': {
      const { runUndo } = await import('../frontends/undo/main.ts');
      const { undoLatest } = await (await import('../features/undo/index.ts')).loadUndoLatest();

      return runUndo((answer) => undoLatest(options, answer), invocation.flags);
    }
    case 'relay':
      return (await import('./relay.ts')).runRelay(invocation.flags, options.host);
    case 'api':
    case 'core':
    case 'acp':
      return (await import('./serve.ts')).serve(
        invocation,
        { ...options, holder: { kind: 'server' } },
        manifest.version,
      );
  }

  if (invocation.command === 'run' && invocation.flags.background) {
    return (await import('./background-launch.ts')).runInBackground(options, invocation.flags);
  }

  if (invocation.command === 'run' && invocation.flags.leaveRunning) {
    return (await import('./leave-running.ts')).runAndExit(() =>
      work(commandName, invocation, { ...options, holder: { kind: 'task' } }),
    );
  }

  return invocation.command === 'chat'
    ? chat(commandName, invocation, options)
    : work(commandName, invocation, { ...options, holder: { kind: 'task' } });
}
