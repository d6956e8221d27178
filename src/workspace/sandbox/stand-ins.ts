import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent, replaceFile } from '../../platform/files.ts';
import { existingRealPaths } from './layout.ts';

/** No address with a login or a query. Losing the registry would send private names to the public one. */
const HARMLESS_NPM_SETTING =
  /^\s*(?:(?:@[\w.-]+:)?registry|ignore-scripts|min-release-age|cafile|save-exact|save-prefix|legacy-peer-deps)\s*=[^@?]*$/;

const KEPT_LINES = { '.npmrc': HARMLESS_NPM_SETTING, '.netrc': /(?!)/ };

/** Package managers read these files on every run, so they get copies in `directory` without the logins. */
export function writeStandIns(home: string, directory: string): Map<string, string> {
  const standIns = new Map<string, string>();

  for (const [name, kept] of Object.entries(KEPT_LINES)) {
    for (const path of existingRealPaths([join(home, name)])) {
      const lines = readFileSync(path, 'utf8').split(/\r?\n/);
      const copy = join(directory, name);
      const text = lines.map((line) => (kept.test(line) ? `${line}\n` : '')).join('');

      if (readIfPresent(copy) !== text) {
        replaceFile(copy, Buffer.from(text));
      }

      standIns.set(path, copy);
    }
  }

  return standIns;
}
