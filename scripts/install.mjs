// Installs the dependencies when they are missing or older than the lock file.
// Plain JavaScript, because it runs before anything is installed.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

/** @param {string} path @returns {number} */
function modifiedAt(path) {
  return statSync(`${root}/${path}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

const missing = modifiedAt('node_modules/tsx/package.json') === 0;
const outdated = modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json');

if (missing || (outdated && !process.argv.includes('--if-missing'))) {
  // A global install from a git URL hands down settings that would make this install global too.
  const { npm_config_global, npm_config_prefix, ...env } = process.env;
  const args = ['ci', '--ignore-scripts', '--include=dev', '--loglevel=error'];

  // On Windows npm is a batch file, which only a shell can run.
  const [program, words] =
    process.platform === 'win32' ? [env.ComSpec ?? 'cmd.exe', ['/d', '/c', 'npm']] : ['npm', []];

  // Output goes to stderr, so that the stdout of `npm start` stays the program's.
  process.exitCode =
    spawnSync(program, [...words, ...args], { cwd: root, env, stdio: ['ignore', 2, 2] }).status ?? 1;
}
