/** Runs a command of the user's or of our own, never of a model's: unconfined, with input, and with two outputs. */

import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { startProgram } from '../../platform/programs.ts';
import type { Environment } from '../../protocol/host.ts';
import { ByteTail } from './byte-tail.ts';
import { type Ending, endingOf } from './command.ts';
import { Jobs, withoutTerminal } from './jobs.ts';
import { plainText } from './plain-text.ts';

const MAX_OUTPUT_BYTES = 1024 * 1024;
/** How long to wait for the outputs to close, in case a process that we cannot find still holds them. */
const LATE_OUTPUT_MS = 1000;

interface TrustedCommand {
  /** Shell code. A value belongs in `env`, where it stays text. */
  command: string;
  cwd: string;
  env: Environment;
  input?: string;
  timeoutMs: number;
  signal: AbortSignal;
  /** With these, what the command leaves behind on exit runs on until they are closed. */
  keptIn?: Jobs;
}

export interface CommandOutcome {
  ending: Ending;
  stdout: string;
  stderr: string;
}

function collect(stream: Readable): () => string {
  const tail = new ByteTail(MAX_OUTPUT_BYTES);

  stream.on('data', (chunk: Buffer) => tail.add(chunk));

  return () => {
    stream.destroy();

    return plainText(tail.take().toString()).trim();
  };
}

/** But for `keptIn`, everything that the command started has ended by the time this resolves. */
export async function runTrustedCommand(request: TrustedCommand): Promise<CommandOutcome> {
  const { command, cwd, env, input, keptIn } = request;
  const jobs = keptIn ?? new Jobs(env);

  try {
    const job = jobs.create({ command, cwd, preamble: ':', env: keptIn ? withoutTerminal(env) : {} });
    const child = startProgram(job.program, job.args, {
      cwd,
      env: job.env,
      detached: true,
      windowsVerbatimArguments: job.isVerbatim,
    });

    await once(child, 'spawn');

    const closed = new Promise((resolve) => child.once('close', resolve));
    const stdout = collect(child.stdout);
    const stderr = collect(child.stderr);

    job.started(Number(child.pid));
    job.watchdog.watch(Number(child.pid));
    child.stdin.end(input);

    const ending = await endingOf(child, request);

    if (keptIn && ending.kind === 'exit') {
      job.exited();
    } else {
      await (keptIn ? job.stop() : jobs.close());
    }

    await Promise.race([closed, sleep(LATE_OUTPUT_MS, undefined, { ref: false })]);

    return { ending, stdout: stdout(), stderr: stderr() };
  } finally {
    if (!keptIn) {
      await jobs.close();
    }
  }
}
