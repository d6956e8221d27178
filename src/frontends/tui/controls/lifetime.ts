/** How a chat on a terminal starts and ends, whichever way it is drawn. */
import type { Environment } from '../../../protocol/host.ts';
import { SIGNAL_EXIT_CODES } from '../../exit-codes.ts';

export interface ChatOptions {
  resume?: string | true;
  env: Environment;
  version: string;
  commandName: string;
  /** Set when the chat runs in another process, so that leaving only detaches. */
  attached?: { chatId: string; closed: Promise<void>; hasEnded(): boolean };
  /** Set where `/background` can move the chat. `carry` takes the messages that go with it. */
  move?: { isPending(): boolean; carry(texts: string[]): void };
}

/**
 * Calls `exit` on a signal or when the terminal goes away. Returns the way to stop hearing signals.
 * `takesInterrupt` sees SIGINT first, and returns true when that has been dealt with.
 */
export function watchForExit(exit: (code: number) => void, takesInterrupt: () => boolean): () => void {
  const hangUp = (): void => exit(SIGNAL_EXIT_CODES.SIGHUP);
  const listeners = Object.entries(SIGNAL_EXIT_CODES).map(([signal, code]) => ({
    signal,
    listener: (): void => {
      if (signal !== 'SIGINT' || !takesInterrupt()) {
        exit(code);
      }
    },
  }));

  // These stay for good: restoring a terminal that is gone fails too.
  process.stdin.on('end', hangUp).on('error', hangUp);
  process.stdout.on('error', hangUp);

  for (const { signal, listener } of listeners) {
    process.on(signal, listener);
  }

  return () => {
    for (const { signal, listener } of listeners) {
      process.off(signal, listener);
    }
  };
}
