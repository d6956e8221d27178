import type { Client } from '../../protocol/client/client.ts';

/** Runs a turn or a command that `signal` interrupts. Undefined when it was stopped before it began. */
export async function untilStopped<Result>(
  client: Client,
  chatId: string,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  const interrupt = (): void => client.interrupt(chatId);

  if (signal.aborted) {
    return undefined;
  }

  signal.addEventListener('abort', interrupt);

  try {
    return await work();
  } finally {
    signal.removeEventListener('abort', interrupt);
  }
}
