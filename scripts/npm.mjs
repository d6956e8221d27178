// Plain JavaScript, because it runs before anything is installed.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * Runs npm in the checkout. Output goes to stderr, so that the stdout of `npm start` stays the program's.
 * @param {string[]} args @param {NodeJS.ProcessEnv} env @returns {number} the exit code
 */
export function npm(args, env) {
  // On Windows npm is a batch file, which only a shell can run.
  const [program, words] =
    process.platform === 'win32' ? [env.ComSpec ?? 'cmd.exe', ['/d', '/c', 'npm']] : ['npm', []];
  const options = { cwd: root, env, stdio: /** @type {['ignore', 2, 2]} */ (['ignore', 2, 2]) };

  return spawnSync(program, [...words, ...args, '--loglevel=error'], options).status ?? 1;
}
