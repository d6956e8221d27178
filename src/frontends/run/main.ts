/** `banana run`: one headless task, reported as NDJSON. */
import { createReadStream } from 'node:fs';
import type { AttemptsRequest } from '../../protocol/attempts.ts';
import type { Client } from '../../protocol/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { TurnResult } from '../../protocol/events.ts';
import type { Answer, Question } from '../../protocol/questions.ts';
import type { Receipt } from '../../protocol/receipt.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { onOutsideStop, openHeadlessChat, printDiagnostic } from '../headless.ts';
import { readPrompt } from '../prompt-input.ts';
import { Deadlines, type TimeLimits } from './deadlines.ts';
import { EventLines, type Line, marker, receiptMarker } from './event-lines.ts';

const CARRY_ON = 'Do what you can without this call, and say what is left.';

export interface RunOptions extends TimeLimits {
  prompt?: string;
  promptFile?: string;
  resume?: string | true;
  autoApprove: boolean;
  critic?: boolean;
  attempts?: number;
  attemptModels?: string[];
  commandName: string;
}

interface Ending {
  reason: 'done' | 'idle_abort' | 'timeout' | 'budget' | 'error';
  exitCode: number;
  error?: { code: string; message: string };
}

/** The lines of one moment go out together, right after it, so that writing them holds up no command or request. */
function lineWriter(): (line: Line) => void {
  let pending = '';

  function flush(): void {
    process.stdout.write(pending);
    pending = '';
  }

  return (line): void => {
    if (pending === '') {
      setImmediate(flush);
    }

    pending += `${JSON.stringify(line)}\n`;
  };
}

async function gatherPrompt({ prompt, promptFile }: RunOptions): Promise<string> {
  let text = prompt;

  if (!text && promptFile) {
    text = await (promptFile === '-'
      ? readPrompt(process.stdin, 'stdin')
      : readPrompt(createReadStream(promptFile), promptFile));
  }

  if (!text?.trim()) {
    const problem = text === undefined ? 'There is no task' : 'The task is empty';

    throw new BananaError('config', `${problem}. Give it with --prompt or --prompt-file.`);
  }

  return text;
}

function attemptsOf({ attempts, attemptModels: models }: RunOptions): AttemptsRequest | undefined {
  const count = attempts ?? models?.length;

  return count === undefined ? undefined : { count, models };
}

function answerTo(question: Question, autoApprove: boolean): Answer {
  if (question.kind !== 'approve') {
    return null;
  }

  if (question.personOnly) {
    return { decision: 'deny', reason: `Only a person can approve this, and none is here. ${CARRY_ON}` };
  }

  return autoApprove
    ? { decision: 'once' }
    : { decision: 'deny', reason: `This run approves nothing. ${CARRY_ON}` };
}

/** `stopped` is why we interrupted the turn, if we did. */
function endingOf(result: TurnResult, stopped: Ending | undefined): Ending {
  if (result.outcome === 'done') {
    return { reason: 'done', exitCode: result.failedCheck ? EXIT_CODES.check : EXIT_CODES.done };
  }

  const error =
    result.outcome === 'failed' ? result.failure : { code: 'interrupted', message: 'Interrupted.' };

  if (error.code === 'budget') {
    return { reason: 'budget', exitCode: EXIT_CODES.limit, error };
  }

  return stopped ?? { reason: 'error', exitCode: EXIT_CODES.failure, error };
}

export async function runTask(client: Client, options: RunOptions): Promise<number> {
  const prompt = await gatherPrompt(options);
  const chatId = await openHeadlessChat(client, options.resume);
  const { mode } = await client.status(chatId);
  const startedAt = Date.now();
  const write = lineWriter();
  const lines = new EventLines(chatId);
  let stopped: Ending | undefined;
  let receipt: Receipt | undefined;

  function stop(ending: Ending): void {
    stopped ??= ending;
    client.interrupt(chatId);
  }

  // An answer or a plan may rightly need no tool at all.
  const idleAbort = mode === 'ask' || mode === 'plan' ? 0 : options.idleAbort;
  const deadlines = new Deadlines({ ...options, idleAbort }, ({ reason, message }) =>
    stop({ reason, exitCode: EXIT_CODES.limit, error: { code: reason, message } }),
  );

  onOutsideStop(({ message, exitCode }) =>
    stop({ reason: 'error', exitCode, error: { code: 'interrupted', message } }),
  );
  client.subscribe((event) => {
    deadlines.observe(event);
    lines.translate(event).forEach(write);

    if (event.type === 'receipt') {
      receipt = event.receipt;
    }

    if (event.type === 'question') {
      void client.answer(event.question.id, answerTo(event.question, options.autoApprove));
    }
  });

  write(marker('start', { session_id: chatId, elapsed_ms: 0 }));

  const result = await client.send(chatId, { text: prompt, attempts: attemptsOf(options) });
  const { reason, exitCode, error } = endingOf(result, stopped);

  if (error) {
    write(lines.line('error', error));
    printDiagnostic(error.message);
  }

  write(lines.line('done'));

  if ((options.critic ?? options.commandName === 'banya') && !error) {
    write(marker('critic_skip', { reason: 'This release has no critic.' }));
  }

  if (receipt) {
    write(receiptMarker(receipt));
  }

  write(
    marker('exit', { reason, session_id: chatId, elapsed_ms: Date.now() - startedAt, error: error?.message }),
  );

  return exitCode;
}
