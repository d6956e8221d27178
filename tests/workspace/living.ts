import { existsSync, readFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { isRunning } from '../support/processes.ts';

/** Waits for a command to write a pid to a file. That process is killed if it outlives the test. */
export async function pidIn(path: string) {
  await expect.poll(() => existsSync(path) && readFileSync(path, 'utf8')).toMatch(/^\d+\n/);

  const pid = Number.parseInt(readFileSync(path, 'utf8'), 10);

  onTestFinished(() => void (isRunning(pid) && process.kill(pid, 'SIGKILL')));

  return pid;
}

/** Shell code for a process that ignores the polite signals and writes its pid to `file`. */
export function stubborn(file: string) {
  return `sh -c 'trap "" TERM HUP; echo $$ > ${file}; exec sleep 300'`;
}
