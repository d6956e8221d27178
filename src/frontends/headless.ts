/** What the front ends with no screen share: diagnostics, and stopping when the outside says so. */
import type { Client } from '../protocol/client.ts';
import { SIGNAL_EXIT_CODES } from './exit-codes.ts';
import { plainText } from './plain-text.ts';

const BROKEN_PIPE_EXIT_CODE = 141;

export interface OutsideStop {
  message: string;
  exitCode: number;
}

export function printDiagnostic(text: string): void {
  process.stderr.write(`banana: ${plainText(text)}\n`);
}

/** Opens the chat. From here on, the engine's notices go to stderr. */
export async function openHeadlessChat(client: Client, resume: string | true | undefined): Promise<string> {
  client.subscribe((event) => {
    if (event.type === 'notice') {
      printDiagnostic(event.text);
    }
  });
  await client.start();

  return (await client.openChat({ resume })).status.id;
}

/** Calls `stop` on a signal, or when nobody reads stdout any more. A second signal ends the process at once. */
export function onOutsideStop(stop: (cause: OutsideStop) => void): void {
  for (const [signal, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
    process.once(signal, () => stop({ message: `Interrupted by ${signal}.`, exitCode }));
  }

  process.stdout.on('error', () =>
    stop({ message: 'Standard output was closed.', exitCode: BROKEN_PIPE_EXIT_CODE }),
  );
}
