/** A file is written beside its target and renamed. A process that is killed in between leaves it behind. */
import { randomUUID } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { isRunning } from './liveness.ts';

const NAME = /^\.banana-(\d+)-[\da-f-]{36}\.tmp$/;

export function temporaryName(): string {
  return `.banana-${process.pid}-${randomUUID()}.tmp`;
}

export function isTemporaryName(name: string): boolean {
  return NAME.test(name);
}

/** Our own writes are synchronous, so a file with our id is from an earlier process, as in a container. */
function isLeftOver(name: string): boolean {
  const pid = Number(NAME.exec(name)?.[1]);

  return pid > 0 && (pid === process.pid || !isRunning(pid));
}

export function removeLeftovers(directory: Buffer): void {
  try {
    for (const name of readdirSync(directory).filter(isLeftOver)) {
      rmSync(Buffer.concat([directory, Buffer.from(`/${name}`)]), { force: true });
    }
  } catch {
    // The directory is gone or closed to us, which is no reason to stop what comes next.
  }
}
