/** A git repository of a given size, with everything committed. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runToEnd } from './harness.ts';

const FILES_IN_A_FOLDER = 20;
const PACKAGES = 50;

/** Until files are this old, git looks at them twice. */
const SETTLING_MS = 2500;

export function pathOf(root: string, file: number): string {
  const folder = Math.floor(file / FILES_IN_A_FOLDER);

  return join(root, `package-${folder % PACKAGES}`, `module-${folder}`, `file-${file}.ts`);
}

export async function makeRepository(root: string, files: number): Promise<void> {
  const env = { PATH: process.env.PATH, HOME: dirname(root) };
  const git = (...args: string[]): Promise<unknown> =>
    runToEnd({ command: ['git', ...args], cwd: root, env });

  mkdirSync(root, { recursive: true });

  for (let file = 0; file < files; file += 1) {
    mkdirSync(dirname(pathOf(root, file)), { recursive: true });
    writeFileSync(pathOf(root, file), `export const value = ${file};\n`.repeat(20));
  }

  await sleep(SETTLING_MS);
  await git('init', '-q');
  // So low a threshold sends every file into one pack, which is quicker than an object for each.
  await git('-c', 'core.bigFileThreshold=1', 'add', '-A');
  await git('-c', 'user.name=a', '-c', 'user.email=a@example.com', '-c', 'gc.auto=0', 'commit', '-qm', 'a');
}
