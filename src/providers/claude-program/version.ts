/** Keeps mentions from a `claude` that would read their files by itself, past our permission rules. */
import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { BananaError } from '../../protocol/errors.ts';
import { UPDATE } from './failures.ts';
import type { Launch } from './launch.ts';

/** The first that takes a message as it is. */
const OLDEST_SAFE = '2.1.248';
const TIME_LIMIT_MS = 15_000;

/** Undefined when the program does not say. If it cannot be started at all, the request reports that. */
export function versionOf({ executable, env, directory }: Launch): Promise<string | undefined> {
  mkdirSync(directory, { recursive: true, mode: 0o700 });

  return new Promise((resolve) => {
    execFile(executable, ['--version'], { cwd: directory, env, timeout: TIME_LIMIT_MS }, (_error, stdout) =>
      resolve(/^(\d+\.\d+\.\d+)\S* \(Claude Code\)/m.exec(stdout)?.[1]),
    ).stdin?.end();
  });
}

export function requireSafeVersion(version: string | undefined): void {
  if (version !== undefined && version.localeCompare(OLDEST_SAFE, 'en', { numeric: true }) < 0) {
    throw new BananaError(
      'config',
      `claude ${version} would read the files that follow an @ by itself, outside your permission rules, so nothing was sent. Banana needs ${OLDEST_SAFE} or later. ${UPDATE}`,
    );
  }
}
