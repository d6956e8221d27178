import { spawnSync } from 'node:child_process';

/** A zombie has ended, although nobody has collected it yet. */
export function isRunning(pid: number) {
  return /^[^Z]/.test(
    spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim(),
  );
}
