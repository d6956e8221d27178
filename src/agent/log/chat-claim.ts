/** Keeps two writers off one chat, without timers, and without a wait after a crash. */
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRunning, ownBirth } from '../../platform/liveness.ts';

/**
 * Returns the way to release the chat, or undefined when it is in use. Each process leaves its mark first and
 * looks for others second, so two that race may both step back, but can never both win.
 */
export function claimChat(directory: string, chatId: string): (() => void) | undefined {
  const ownMark = `${chatId}.${process.pid}.${process.hrtime.bigint()}-${ownBirth()}`;
  const remove = (mark: string): void => rmSync(join(directory, mark), { force: true });

  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeFileSync(join(directory, ownMark), '');

  for (const mark of readdirSync(directory)) {
    const [, markedId, pid, birth] = /^(.*)\.(\d+)\.\d+(?:-(\d*))?$/.exec(mark) ?? [];

    if (!isRunning(Number(pid), birth)) {
      remove(mark);
    } else if (markedId === chatId && mark !== ownMark) {
      remove(ownMark);

      return undefined;
    }
  }

  return () => remove(ownMark);
}
