/** `banana review`: the findings on stdout, and an exit code for CI. */
import type { Client } from '../../protocol/client/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type ReviewReport, SEVERITIES, type Severity } from '../../protocol/findings.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { type OutsideStop, onOutsideStop, openHeadlessChat, print } from '../headless.ts';
import { requestUntil } from '../stopping.ts';

export interface ReviewOptions {
  target: string;
  focus?: string;
  json?: boolean;
  failOn: Severity | 'never';
  resume?: string | true;
}

/** A review that is incomplete never passes, whatever `failOn` is. */
function exitCodeOf({ outcome, failed, findings }: ReviewReport, failOn: ReviewOptions['failOn']): number {
  if (outcome === 'incomplete') {
    return failed.some(({ code }) => code === 'budget') ? EXIT_CODES.limit : EXIT_CODES.failure;
  }

  const failing = failOn === 'never' ? [] : SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1);

  return findings.some(({ severity }) => failing.includes(severity)) ? EXIT_CODES.check : EXIT_CODES.done;
}

/** JSON leaves these control characters bare, and a terminal would act on them. */
function asJson(report: ReviewReport): string {
  return JSON.stringify(report).replace(
    /[\x7f-\x9f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}

export async function runReview(client: Client, options: ReviewOptions): Promise<number> {
  const { target, focus, json, failOn, resume } = options;
  const needsChat = /^(turn|chat|all)$/i.test(target);

  // A fresh chat has no changes, and CI would take that for a pass.
  if (needsChat && !resume) {
    throw new BananaError('invalid_input', `The target "${target}" needs a chat: add --resume [id].`);
  }

  const chatId = await openHeadlessChat(client, resume);

  if (needsChat && !(await client.snapshot(chatId, 1)).state.hasMessages) {
    throw new BananaError(
      'invalid_input',
      `The target "${target}" needs a chat, and there is none to resume.`,
    );
  }

  const controller = new AbortController();
  let stopped: OutsideStop | undefined;

  // Only an `ask` rule of the user's leads to a question.
  client.subscribe((event) => {
    if (event.type === 'question' && event.question.kind === 'approve') {
      void client.answer(event.question.id, { decision: 'deny', automatic: true });
    }
  });
  onOutsideStop((cause) => {
    stopped = cause;
    controller.abort();
  });

  const { report, text } = await requestUntil(
    client,
    'reviewer.run',
    { chatId, target, focus },
    controller.signal,
  );

  print(json ? asJson(report) : text);

  return stopped?.exitCode ?? exitCodeOf(report, failOn);
}
