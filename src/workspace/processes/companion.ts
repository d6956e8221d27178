/** A long-lived program that we talk to over its standard streams, and that cannot outlive us. */

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeExit, type PipedChild } from '../../platform/programs.ts';
import { startWithoutTerminals, Watchdog } from '../../platform/watchdog.ts';
import { messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { withoutTerminal } from './jobs.ts';
import { type Family, stopFamily } from './stopping.ts';

/** How long the end of its input is given to make it leave, before any signal. */
const EXIT_WAIT_MS = 300;

interface CompanionRequest {
  command: string;
  args: readonly string[];
  /** The arguments are quoted already, for cmd. */
  isVerbatim?: boolean;
  cwd: string;
  env: Environment;
}

export interface Companion {
  stdin: Writable;
  stdout: Readable;
  /** Read it, or the program blocks once the pipe is full. */
  stderr: Readable;
  /** How it ended, such as "exit code 1". By then all that it started has ended, and its output is read. */
  ended: Promise<string>;
  stop(): Promise<void>;
}

function startFailure({ command, cwd }: CompanionRequest, error: unknown): Error {
  if (!existsSync(cwd)) {
    return new Error(`Cannot start ${command}: the directory ${cwd} does not exist.`);
  }

  return new Error(
    systemCodeOf(error) === 'ENOENT'
      ? `Cannot find the program ${command}. Install it, or give its whole path.`
      : `Cannot start ${command}: ${messageOf(error)}.`,
  );
}

/** Rejects when the program cannot be started. It is not confined. */
export async function startCompanion(request: CompanionRequest): Promise<Companion> {
  const { command, args, cwd, env } = request;
  const markerName = `BANANA_JOB_${randomBytes(8).toString('hex')}`;
  const watchdog = new Watchdog(env.PATH, markerName);

  try {
    const child = startWithoutTerminals(command, args, {
      cwd,
      env: { ...withoutTerminal(env), PWD: cwd, [markerName]: '1' },
      detached: true,
      ...(request.isVerbatim && { windowsVerbatimArguments: true }),
      stdio: ['pipe', 'pipe', 'pipe'],
    }) as PipedChild;

    if (child.pid === undefined) {
      throw (await once(child, 'error'))[0];
    }

    watchdog.watch(child.pid);

    return companionOf(child, { leaders: [child.pid], marker: `${markerName}=` }, watchdog);
  } catch (error) {
    watchdog.dismiss();

    throw startFailure(request, error);
  }
}

function companionOf(child: PipedChild, family: Family, watchdog: Watchdog): Companion {
  const { stdin, stdout, stderr } = child;
  const exited = once(child, 'exit');
  const closed = once(child, 'close');
  const waitBriefly = (event: Promise<unknown>): Promise<unknown> =>
    Promise.race([event, sleep(EXIT_WAIT_MS, undefined, { ref: false })]);
  let stopping: Promise<void> | undefined;

  async function end(): Promise<void> {
    stdin.end();
    await waitBriefly(exited);
    await stopFamily(family);
    watchdog.dismiss();
    await waitBriefly(closed);
    stdout.destroy();
    stderr.destroy();
  }

  function stop(): Promise<void> {
    stopping ??= end();

    return stopping;
  }

  const ended = exited.then(async ([code, signal]) => {
    await stop();

    return describeExit(code, signal);
  });

  return { stdin, stdout, stderr, ended, stop };
}
