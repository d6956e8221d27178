/** How a chat on a terminal starts and ends, whichever way it is drawn. */
import type { Environment } from '../../../protocol/host.ts';
import { SIGNAL_EXIT_CODES } from '../../exit-codes.ts';

export interface ChatOptions {
  resume?: string | true;
  env: Environment;
  version: string;
  commandName: string;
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
