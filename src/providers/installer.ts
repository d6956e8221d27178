/** Installs, with the user's npm, what is too large to ship and is needed only once a feature is used. */

import { oneLine } from '../platform/one-line.ts';
import { runProgram } from '../platform/programs.ts';
import { BananaError, systemCodeOf } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';

/** Optional packages may be every GPU build for the platform, and an install script may compile or download. */
const NPM_FLAGS = [
  '--omit=optional',
  '--ignore-scripts',
  '--global=false',
  '--save-exact',
  '--no-audit',
  '--no-fund',
  '--loglevel=error',
];

export interface Site {
  cwd: string;
  env: Environment;
  signal: AbortSignal;
  /** What the user can do without the program, to follow "Install it, or". */
  alternative: string;
}

/** Without npm's prefixes, or the login in a registry's URL. */
function reasonIn(errorOutput: string): string {
  return oneLine(errorOutput.replace(/^npm (error|ERR!)|A complete log.*|(?<=\/\/)[^/\s]*@/gm, ''));
}

/** Resolves to the program's output. `explain` words the failure. */
export async function runInstaller(
  command: string,
  args: string[],
  { alternative, ...options }: Site,
  explain: (why: string) => string,
): Promise<string> {
  const { stdout, stderr, code, signal } = await runProgram(command, args, options).catch(
    (error: unknown) => {
      throw systemCodeOf(error) === 'ENOENT'
        ? new BananaError('not_installed', `${command} is not on PATH. Install it, or ${alternative}.`)
        : new BananaError('unavailable', explain(`exit ${systemCodeOf(error)}`));
    },
  );

  if (code !== 0) {
    throw new BananaError('unavailable', explain(reasonIn(stderr) || `exit ${signal ?? code}`));
  }

  return stdout.toString();
}

/** `what` names the packages in an error. */
export async function installPackages(what: string, packages: string[], site: Site): Promise<void> {
  await runInstaller(
    'npm',
    ['install', '--prefix', site.cwd, ...NPM_FLAGS, ...packages],
    site,
    (why) => `npm could not install ${what} (${why}). Check the network and npm's registry setting.`,
  );
}
