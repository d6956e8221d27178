/** Runs an external engine's `shell.run`. Asking the user first is the engine's job. */

import { once } from 'node:events';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import type { Session } from '../../engine/session.ts';
import { findProgram, searchFolders } from '../../platform/paths.ts';
import { fitted } from '../../platform/stdio-lines.ts';
import { shellLaunch, windowsShell } from '../../platform/windows/shell.ts';
import type { Params, Result } from '../../protocol/stdio-wire.ts';
import { ByteTail } from '../../workspace/processes/byte-tail.ts';
import { startCompanion } from '../../workspace/processes/companion.ts';
import { judgeByRules, takeApproval } from './approval.ts';

const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000;
const MAX_OUTPUT_BYTES = 1024 * 1024;

function collect(stream: Readable, keys: string[]): () => string {
  const tail = new ByteTail(MAX_OUTPUT_BYTES);

  stream.on('data', (chunk: Buffer) => tail.add(chunk));

  return () =>
    (tail.hasDropped ? '[The start is left out.]\n' : '') + concealKeys(tail.take().toString(), keys);
}

export async function runShell(
  session: Session,
  params: Params<'shell.run'>,
  signal: AbortSignal,
): Promise<Result<'shell.run'>> {
  const { root, env } = session.workspace;
  const cwd = resolve(root, params.cwd ?? '');
  const keys = await knownKeys(session.configuration);
  const { refusal, personOnly } = await judgeByRules(
    session,
    { toolName: 'execute_command', command: params.command, cwd },
    signal,
  );

  if (refusal) {
    throw new Error(`Not run: ${refusal}`);
  }

  if (personOnly && !takeApproval(session, params.command)) {
    throw new Error('Not run: only a person can approve this command, and none did.');
  }

  signal.throwIfAborted();

  const startedAt = Date.now();
  const onWindows = windowsShell(env);
  const { program, ...launch } = onWindows
    ? shellLaunch(onWindows, params.command, { cwd })
    : { program: findProgram('bash', searchFolders(env)) ?? '/bin/sh', args: ['-c', params.command], env };
  const shell = await startCompanion({ ...launch, command: program, cwd, env: { ...env, ...launch.env } });
  const stdout = collect(shell.stdout, keys);
  const stderr = collect(shell.stderr, keys);
  const deadline = AbortSignal.timeout(Math.min(params.timeout_ms || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS));
  const stop = AbortSignal.any([signal, deadline]);

  shell.stdin.end();

  const how = stop.aborted
    ? undefined
    : await Promise.race([shell.ended, once(stop, 'abort').then(() => undefined)]);

  await shell.stop();

  const ending = {
    exit_code: Number(how?.match(/^exit code (\d+)$/)?.[1] ?? -1),
    elapsed_ms: Date.now() - startedAt,
    timed_out: (how === undefined && deadline.aborted) || undefined,
  };

  return fitted({ ...ending, stdout: stdout(), stderr: stderr() }) ?? ending;
}
