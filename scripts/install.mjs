// Installs the dependencies when they are missing or older than the lock file.
import { statSync } from 'node:fs';
import { npm, root } from './npm.mjs';

/** @param {string} path @returns {number} */
function modifiedAt(path) {
  return statSync(`${root}/${path}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

const missing = modifiedAt('node_modules/tsx/package.json') === 0;
const outdated = modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json');

if (missing || (outdated && !process.argv.includes('--if-missing'))) {
  // A global install from a git URL hands down settings that would make this install global too.
  const { npm_config_global, npm_config_location, npm_config_prefix, ...env } = process.env;

  process.exitCode = npm(['ci', '--ignore-scripts', '--include=dev'], env);
}
