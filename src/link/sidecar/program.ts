/** The process of an external engine. */
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { productVariable } from '../../platform/environment.ts';
import { programAt } from '../../platform/paths.ts';
import { Channel, type Listeners } from '../../platform/stdio-channel.ts';
import { withSlashes } from '../../platform/windows/names.ts';
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment, Host } from '../../protocol/host.ts';
import { startCompanion } from '../../workspace/processes/companion.ts';

/** How long it has to save its work once its input is closed. */
const LEAVING_MS = 2000;

export interface Program {
  channel: Channel;
  /** Resolves to the failure of whatever still waits for it. */
  ended: Promise<BananaError>;
  stop(): Promise<void>;
}

/** A bare name is looked for in the current directory, then on `PATH`. */
export function findProgram(given: string, { cwd, env }: Host): string {
  const folders = withSlashes(given).includes('/') ? [] : (env.PATH ?? '').split(delimiter);
  const path = [cwd, ...folders].map((folder) => programAt(resolve(cwd, folder, given))).find(Boolean);

  try {
    accessSync(path ?? resolve(cwd, given), constants.X_OK);

    if (!path || !statSync(path).isFile()) {
      throw new Error('it is not a file');
    }

    return path;
  } catch (error) {
    const causes: Record<string, string> = { ENOENT: 'it does not exist', EACCES: 'it is not executable' };

    throw new BananaError(
      'start_failed',
      `Cannot use ${given} as the engine: ${causes[systemCodeOf(error) ?? ''] ?? messageOf(error)}. Correct --sidecar or BANYA_CORE_BIN.`,
    );
  }
}

/** An engine that calls a model itself learns of the run's flags from here. `--llm-key` stays with us. */
function environmentFor({ host: { env }, choice }: EngineOptions): Environment {
  const provider = choice.provider ?? choice.backend;
  const chosen = {
    PROVIDER: provider,
    MODEL: choice.model,
    ENDPOINT: choice.baseUrl,
    TARGET_PORT: choice.targetPort,
  };
  // What was set for one provider, its key above all, must not reach another.
  const isReplaced =
    provider !== undefined && (productVariable(env, 'MAIN_PROVIDER') ?? provider) !== provider;
  const inherited = Object.entries(env).filter(
    ([name]) => !isReplaced || !/^(BANANA|BANYA)_MAIN_/.test(name),
  );
  const added = Object.entries(chosen)
    .filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => ['BANANA', 'BANYA'].map((prefix) => [`${prefix}_MAIN_${name}`, value]));

  return Object.fromEntries([...inherited, ...added]);
}

export async function startProgram(
  path: string,
  { root, options }: Configuration,
  listeners: Listeners,
): Promise<Program> {
  const companion = await startCompanion({
    command: path,
    args: [],
    cwd: root,
    env: environmentFor(options),
  }).catch((error: unknown) => {
    throw new BananaError('unavailable', messageOf(error));
  });
  const channel = new Channel(companion.stdout, companion.stdin, listeners);
  const hint = options.interactive ? ' What it printed is in the logs folder of the data directory.' : '';
  const ended = companion.ended.then(
    (how) => new BananaError('unavailable', `The engine ${path} ended with ${how}.${hint}`),
  );

  // During a chat, the run's log takes what is written here.
  companion.stderr.on('data', (chunk: Buffer) => process.stderr.write(chunk));

  void ended.then((failure) => channel.end(failure));

  return {
    channel,
    ended,
    async stop(): Promise<void> {
      companion.stdin.end();
      await Promise.race([ended, sleep(LEAVING_MS, undefined, { ref: false })]);
      await companion.stop();
    },
  };
}
