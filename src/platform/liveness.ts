/** Whether the process that left a mark on disk is still there. */

import { readFileSync } from 'node:fs';
import { systemCodeOf } from '../protocol/errors.ts';
import { tryOr } from './fallback.ts';
import { describeProcess, isMacOS } from './macos.ts';
import { IS_WINDOWS } from './windows/names.ts';
import { creationTimeOf } from './windows/system.ts';

const STATE_FIELD = 0;
const START_FIELD = 19;
/** `ps` gives whole seconds. */
const START_SLACK_SECONDS = 1;

/** Empty where there is no `/proc`, or the process has ended or is hidden. */
export function readProcessFile(
  pid: number | 'self',
  name: string,
  encoding: BufferEncoding = 'latin1',
): string {
  return tryOr(() => readFileSync(`/proc/${pid}/${name}`, encoding), '');
}

/** The fields of `/proc/<pid>/stat` after the program's name. */
export function statusFields(pid: number): string[] {
  const text = readProcessFile(pid, 'stat');

  return text === '' ? [] : text.slice(text.lastIndexOf(')') + 2).split(' ');
}

function birthOnWindows(pid: number): string | undefined {
  return tryOr(() => creationTimeOf(pid), undefined);
}

/** Digits that tell this process from others that have had its id. Empty where that cannot be known. */
export function ownBirth(): string {
  // Asking `ps` would slow every start. Any later owner of the id starts after this moment.
  if (isMacOS()) {
    return String(Math.floor(performance.timeOrigin / 1000));
  }

  return (IS_WINDOWS ? birthOnWindows(process.pid) : statusFields(process.pid)[START_FIELD]) ?? '';
}

/**
 * An id alone can mislead: a restarted container gives out the same ones again, and a killed process keeps
 * its id until its parent waits for it.
 */
export function isRunning(pid: number, birth = ''): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (systemCodeOf(error) !== 'EPERM') {
      return false;
    }
  }

  if (IS_WINDOWS) {
    return birth === '' || birth === (birthOnWindows(pid) ?? birth);
  }

  if (isMacOS()) {
    const isOurs = pid === process.pid && birth === ownBirth();
    const found = birth === '' || isOurs ? undefined : describeProcess(pid);

    return !found || (!found.isZombie && found.startSeconds <= Number(birth) + START_SLACK_SECONDS);
  }

  const fields = statusFields(pid);

  return fields[STATE_FIELD] !== 'Z' && (birth === '' || birth === (fields[START_FIELD] ?? birth));
}
