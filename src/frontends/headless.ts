/** What the front ends with no screen share: diagnostics, and stopping when the outside says so. */

import type { Client } from '../protocol/client/client.ts';
import type { EngineEvent, TurnEvent } from '../protocol/events.ts';
import { SIGNAL_EXIT_CODES } from './exit-codes.ts';
import { plainText } from './plain-text.ts';
import { progressText } from './progress-text.ts';

const PROGRESS_INTERVAL_MS = 5000;
const BROKEN_PIPE_EXIT_CODE = 141;

export interface OutsideStop {
  message: string;
  exitCode: number;
}

export function print(text: string): void {
  process.stdout.write(`${plainText(text)}\n`);
}

export function printDiagnostic(text: string): void {
  process.stderr.write(`banana: ${plainText(text)}\n`);
}

export function retryText({ reason, delayMs }: { reason: string; delayMs: number }): string {
  return `${reason.replace(/\.$/, '')}. Trying again in ${Math.ceil(delayMs / 1000)} s.`;
}

/** A child's retries are no part of the chat's own stream, so only stderr tells why it is slow. */
function printFromChild(label: string, event: TurnEvent): void {
  if (event.type === 'child') {
    printFromChild(`${label}: ${event.label}`, event.event);
  } else if (event.type === 'notice') {
    printDiagnostic(`${label}: ${event.text}`);
  } else if (event.type === 'retry') {
    printDiagnostic(`${label}: ${retryText(event)}`);
  }
}

/** Prints the engine's notices, and its progress now and then. */
export function diagnosticPrinter(): (event: EngineEvent) => void {
  let last = { label: '', at: 0 };

  return (event): void => {
    if (event.type === 'notice') {
      printDiagnostic(event.text);
    } else if (event.type === 'child') {
      printFromChild(event.label, event.event);
    } else if (event.type === 'progress' && event.progress) {
      const { label } = event.progress;

      if (label !== last.label || Date.now() - last.at >= PROGRESS_INTERVAL_MS) {
        last = { label, at: Date.now() };
        printDiagnostic(progressText(event.progress));
      }
    }
  };
}

/**
 * Opens the chat. From here on, the engine's notices go to stderr, and its questions are dismissed, but for the
 * approvals of the open chat: those are the caller's to answer.
 */
export async function openHeadlessChat(client: Client, resume: string | true | undefined): Promise<string> {
  let isOpen = false;

  client.subscribe(diagnosticPrinter());
  client.subscribe((event) => {
    if (event.type !== 'question' || (isOpen && event.question.kind === 'approve')) {
      return;
    }

    const { question } = event;
    const title = question.kind === 'approve' ? question.display.title : question.title;

    printDiagnostic(`Nobody is here to answer, so this question is dismissed: ${title}`);
    void client.answer(question.id, null);
  });
  await client.start();

  const { status } = await client.openChat({ resume });

  isOpen = true;

  return status.id;
}

/** Calls `stop` on a signal, or when nobody reads stdout any more. A second signal ends the process at once. */
export function onOutsideStop(stop: (cause: OutsideStop) => void): void {
  for (const [signal, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
    process.on(signal, function listener(): void {
      // Not `once`: the listener of our file locks runs next, and kills the process if it finds itself alone.
      setImmediate(() => process.off(signal, listener));
      stop({ message: `Interrupted by ${signal}.`, exitCode });
    });
  }

  process.stdout.on('error', () =>
    stop({ message: 'Standard output was closed.', exitCode: BROKEN_PIPE_EXIT_CODE }),
  );
}
