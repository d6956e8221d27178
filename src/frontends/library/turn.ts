/** One turn, between the engine's events and the caller's callbacks. */

import type { Prompt } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { documentedFailure } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { ApprovalAnswer, ApprovalQuestion } from '../../protocol/questions.ts';
import { costSince, NOTHING_SPENT } from '../../protocol/spending.ts';
import { untilStopped } from '../stopping.ts';
import type { Approval, EngineOptions, SendOptions, TurnResult } from './api.ts';
import { toolCallOf, turnEventOf } from './events.ts';

const NOBODY_TO_ASK: Approval = {
  deny: 'This run cannot ask for approval. Do what you can without this call, and say what is left.',
};

export interface TurnOrder extends SendOptions, Pick<EngineOptions, 'approve'> {
  chatId: string;
  text: string;
  signal: AbortSignal;
}

function answerOf(approval: Approval | undefined): ApprovalAnswer {
  const { deny: reason, byPerson }: { deny?: string; byPerson?: boolean } = Object(approval);

  if (byPerson === true && reason === undefined) {
    return { decision: 'once' };
  }

  return { decision: approval === true ? 'once' : 'deny', reason, automatic: true };
}

/** What a callback throws must not unwind the engine. It stops the turn, which then rejects with it. */
export async function takeTurn(client: Client, order: TurnOrder): Promise<TurnResult> {
  const { chatId, text, images, signal, onEvent, approve } = order;
  const asked = new Map<string, AbortController>();
  const thrown: unknown[] = [];
  const before = signal.aborted ? NOTHING_SPENT : (await client.status(chatId)).spending;
  let after = before;
  let isOver = false;
  let proof: TurnResult['proof'];
  let files: TurnResult['files'] = [];

  function fail(error: unknown): void {
    if (isOver) {
      // Nothing is left to reject, so it is the caller's own unhandled rejection.
      throw error;
    }

    thrown.push(error);
    client.interrupt(chatId);
  }

  async function decide(questionId: string, question: ApprovalQuestion): Promise<void> {
    const wanted = new AbortController();

    asked.set(questionId, wanted);

    try {
      const approval = approve
        ? await approve({
            chatId,
            call: toolCallOf(question.callId, question.toolName, question.display),
            risk: question.risk,
            reason: question.reason,
            personOnly: question.personOnly ?? false,
            signal: wanted.signal,
          })
        : NOBODY_TO_ASK;

      asked.delete(questionId);
      await client.answer(questionId, answerOf(approval));
    } catch (error) {
      // A prompt that was given the signal rejects when it aborts, and by then another turn may be running.
      if (!wanted.signal.aborted) {
        fail(error);
      }
    }
  }

  function hear(event: EngineEvent): void {
    if (event.type === 'question' && event.question.kind === 'approve') {
      void decide(event.question.id, event.question);
    } else if (event.type === 'question_closed') {
      asked.get(event.questionId)?.abort();
    } else if (event.type === 'usage') {
      after = event.spending;
    } else if (event.type === 'receipt') {
      files = event.receipt.files.map(({ path, change }) => ({ path, change }));
      proof = event.receipt.proof;
    }

    const told = thrown.length === 0 && turnEventOf(event);

    if (told) {
      // An async callback runs up to its first `await` here, and may reject later.
      void (async (): Promise<void> => onEvent?.(told))().catch(fail);
    }
  }

  const unsubscribe = client.subscribe((event) => event.chatId === chatId && hear(event));
  const prompt: Prompt = {
    text,
    images: images?.map(({ mimeType, base64 }) => ({ type: 'image', mimeType, base64 })),
    literal: true,
  };
  const result = await untilStopped(client, chatId, signal, () => client.send(chatId, prompt)).finally(() => {
    isOver = true;
    unsubscribe();
  });

  if (!result) {
    return { outcome: 'interrupted', files, cost: 0 };
  }

  if (thrown.length > 0) {
    throw thrown[0];
  }

  const outcome =
    result.outcome === 'failed' ? { ...result, failure: documentedFailure(result.failure) } : result;

  return { ...outcome, files, ...(proof && { proof }), ...costSince(before, after) };
}
