import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** A zombie has ended: in a container, nothing may ever collect it. */
export function isRunning(pid: number) {
  try {
    const state = existsSync('/proc/self')
      ? readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)
      : execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });

    return !state.trim().startsWith('Z');
  } catch {
    return false;
  }
}

/** On Linux, the processes that work in a directory. A confined one cannot tell its own pid. */
export function processesIn(directory: string) {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      try {
        return readlinkSync(`/proc/${pid}/cwd`) === directory;
      } catch {
        return false;
      }
    });
}
