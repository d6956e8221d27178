/** Installs and removes plugins with the user's own npm. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { lock } from 'proper-lockfile';
import type { Say } from '../../i18n/language.ts';
import type { Directories } from '../../platform/environment.ts';
import { moveFile } from '../../platform/files.ts';
import { variableIn } from '../../platform/windows/shell.ts';
import { BananaError, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { isSuccess } from '../../workspace/processes/command.ts';
import { headOf } from '../../workspace/processes/plain-text.ts';
import { runTrustedCommand } from '../../workspace/processes/trusted-command.ts';
import { pluginsDirectory, readPluginNames, writePluginNames } from './store.ts';

const TIME_LIMIT_MINUTES = 10;
const MAX_CAUSE_CHARACTERS = 2000;
const NOT_FOUND_EXIT_CODE = 127;
const FLAGS = '--no-global --prefix . --no-audit --no-fund --loglevel error';
const ARCHIVES = 'archives';

interface Packed {
  name: string;
  filename: string;
  shasum: string;
}

export interface NpmContext {
  directories: Directories;
  env: Environment;
  signal: AbortSignal;
  say: Say;
}

/** `subject` reaches npm as one argument, and neither as an option nor as shell code. */
async function npm(
  { directories, env, signal, say }: NpmContext,
  action: string,
  subject: string,
): Promise<string> {
  const { ending, stdout, stderr } = await runTrustedCommand({
    command: `npm ${action} ${FLAGS} "--" ${variableIn(env, 'BANANA_PLUGIN')}`,
    cwd: pluginsDirectory(directories),
    env: { ...env, BANANA_PLUGIN: subject },
    timeoutMs: TIME_LIMIT_MINUTES * 60_000,
    signal,
  });

  if (isSuccess(ending)) {
    return stdout;
  }

  if (ending.kind === 'interrupt') {
    throw new BananaError('stopped', say('npm was stopped.'));
  }

  if (ending.kind === 'timeout') {
    throw new BananaError('unavailable', say('npm did not finish within {0} minutes.', TIME_LIMIT_MINUTES));
  }

  const isMissing =
    ending.kind === 'exit' && ending.code === NOT_FOUND_EXIT_CODE && !stderr.startsWith('npm ');
  const cause = headOf((stderr || stdout).replace(/^npm (error|ERR!) ?/gm, ''), MAX_CAUSE_CHARACTERS);

  throw new BananaError(
    'start_failed',
    isMissing ? say('Plugins need npm, which is not on the PATH.') : `${say('npm failed:')}\n${cause}`,
  );
}

/** Deletes each copy that npm no longer names. */
function dropUnusedArchives(directory: string): void {
  const manifest = readFileSync(join(directory, 'package.json'), 'utf8');

  for (const name of readdirSync(join(directory, ARCHIVES)).filter((file) => !manifest.includes(file))) {
    rmSync(join(directory, ARCHIVES, name), { recursive: true });
  }
}

/** Two npm processes in one project would undo each other's work. */
async function changeProject<Result>(context: NpmContext, work: () => Promise<Result>): Promise<Result> {
  const directory = pluginsDirectory(context.directories);
  const manifest = join(directory, 'package.json');

  // A faulty list is reported before anything is installed.
  readPluginNames(context.directories);
  mkdirSync(join(directory, ARCHIVES), { recursive: true, mode: 0o700 });

  const release = await lock(directory, { onCompromised: () => {} }).catch((error: unknown) => {
    throw systemCodeOf(error) === 'ELOCKED'
      ? new BananaError('busy', context.say('Another Banana is changing the plugins. Try again in a moment.'))
      : error;
  });

  try {
    if (!existsSync(manifest)) {
      writeFileSync(manifest, '{ "private": true }\n');
    }

    return await work().finally(() => dropUnusedArchives(directory));
  } finally {
    await release().catch(() => {});
  }
}

/** Asks npm which package `source` is, and leaves its tarball among the archives. */
async function pack(context: NpmContext, source: string): Promise<{ name: string; archive: string }> {
  const archives = join(pluginsDirectory(context.directories), ARCHIVES);
  const output = await npm(
    context,
    `pack --json --no-foreground-scripts --pack-destination ${ARCHIVES}`,
    source,
  );
  const [{ name, filename, shasum }] = Object.values(JSON.parse(output)) as [Packed];
  // With a name of its own, a changed package of the same version is not taken for the one that is installed.
  const archive = `${shasum}.tgz`;

  moveFile(join(archives, filename), join(archives, archive));

  return { name, archive: `./${ARCHIVES}/${archive}` };
}

/**
 * Resolves to the package's name. A folder or a tarball, given as an absolute path, is copied: a link into a
 * workspace would let a model's edit run outside the sandbox, and npm fails for good once a source has moved.
 */
export function addPlugin(context: NpmContext, source: string): Promise<string> {
  return changeProject(context, async () => {
    const { name, archive } = await pack(context, source);

    await npm(context, 'install --save-prod', isAbsolute(source) ? archive : source);
    writePluginNames(context.directories, [...new Set([...readPluginNames(context.directories), name])]);

    return name;
  });
}

export function removePlugin(context: NpmContext, name: string): Promise<void> {
  return changeProject(context, async () => {
    // First, so that a plugin can be turned off even when npm fails.
    writePluginNames(
      context.directories,
      readPluginNames(context.directories).filter((other) => other !== name),
    );
    await npm(context, 'uninstall', name);
  });
}
