/** `banana -p`: one turn, and only its answer on stdout. */

import type { Prompt } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import { EXIT_CODES, exitCodeOf } from '../exit-codes.ts';
import {
  type OutsideStop,
  onOutsideStop,
  openHeadlessChat,
  printDiagnostic,
  retryText,
} from '../headless.ts';
import { plainText } from '../plain-text.ts';
import { readPrompt } from '../prompt-input.ts';
import { receiptLines } from '../receipt-text.ts';
import { fillCommand } from '../typed-command.ts';

/** Many programs start their children with a stdin that is open and never written to. */
const STDIN_WAIT_MS = 2000;

const DENIAL = 'This run cannot ask for approval. Do what you can without this call, and say what is left.';

export interface PrintOptions {
  text: string;
  resume?: string | true;
}

/** With no text, what is piped in is the prompt. Beside a text, it is data for it. */
async function gatherInput(text: string): Promise<{ typed: string; data?: string }> {
  const piped = process.stdin.isTTY
    ? ''
    : await readPrompt(process.stdin, 'stdin', text ? STDIN_WAIT_MS : undefined);

  if (piped === undefined) {
    printDiagnostic(
      `Nothing came on stdin in ${STDIN_WAIT_MS / 1000} s, so it is ignored. Add </dev/null to skip the wait.`,
    );
  }

  const [typed, data] = [text, piped].filter((part) => part?.trim());

  if (typed === undefined) {
    throw new BananaError('invalid_input', 'There is no prompt. Give it after -p, or pipe it in.');
  }

  return { typed, data };
}

/** A log or a diff is not the user's typing, so it neither fills a command's arguments nor mentions files. */
function withData(prompt: Prompt, data: string | undefined): Prompt {
  return data === undefined ? prompt : { ...prompt, text: `${prompt.text}\n\n${data}`, typed: prompt.text };
}

function handleEvent(client: Client, event: EngineEvent): void {
  if (event.type === 'retry') {
    printDiagnostic(retryText(event));
  }

  if (event.type === 'receipt') {
    printDiagnostic(
      receiptLines(event.receipt)
        .map(({ text }) => text.replaceAll('\n', ' '))
        .join('\n  '),
    );
  }

  // `openHeadlessChat` dismisses the other kinds.
  if (event.type === 'question' && event.question.kind === 'approve') {
    const { id, display, personOnly } = event.question;

    printDiagnostic(
      `Denied ${display.title}: ${display.subject} (-p cannot ask${personOnly ? '' : '; --yolo allows it'}).`,
    );
    void client.answer(id, { decision: 'deny', reason: DENIAL, automatic: true });
  }
}

export async function runPrint(client: Client, options: PrintOptions): Promise<number> {
  const { typed, data } = await gatherInput(options.text);
  const chatId = await openHeadlessChat(client, options.resume);
  const prompt = await fillCommand(client, chatId, { text: typed }, printDiagnostic);
  let stopped: OutsideStop | undefined;

  client.subscribe((event) => handleEvent(client, event));
  onOutsideStop((cause) => {
    stopped = cause;
    client.interrupt(chatId);
  });

  const result = await client.send(chatId, withData(prompt, data));

  switch (result.outcome) {
    case 'done':
      process.stdout.write(`${(process.stdout.isTTY ? plainText(result.text) : result.text).trimEnd()}\n`);

      return result.failedCheck ? EXIT_CODES.check : EXIT_CODES.done;
    case 'failed':
      printDiagnostic(result.failure.message);

      return exitCodeOf(result.failure);
    case 'interrupted':
      printDiagnostic(stopped?.message ?? 'Interrupted.');

      return stopped?.exitCode ?? EXIT_CODES.failure;
  }
}
