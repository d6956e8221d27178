/** The library's `Engine` and `Chat`, over `Client`. */

import { Queue } from '../../platform/queue.ts';
import type { OpenedChat } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { BananaError, documentedCode } from '../../protocol/errors.ts';
import { HeldEngine } from '../held-engine.ts';
import { runJobs } from '../jobs.ts';
import type { Chat, Engine, EngineOptions, TurnResult } from './api.ts';
import { historyOf } from './events.ts';
import { checkOptions, OPEN_RULES, SEND_RULES } from './options.ts';
import { takeTurn } from './turn.ts';

/** The library's users match on the codes that its manual lists. */
async function withDocumentedCode<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof BananaError ? Object.assign(error, { code: documentedCode(error.code) }) : error;
  }
}

function chatOver(client: Client, opened: OpenedChat, options: EngineOptions, lifetime: AbortSignal): Chat {
  const chatId = opened.status.id;
  const ending = new AbortController();
  const closed = AbortSignal.any([lifetime, ending.signal]);
  // Turns wait here and not in the engine, so that each hears only its own events and can be stopped alone.
  const queue = new Queue();
  let closing: Promise<void> | undefined;

  return {
    id: chatId,
    history: historyOf(opened.messages),

    async send(text, sendOptions = {}): Promise<TurnResult> {
      checkOptions('send', sendOptions, SEND_RULES);

      if (typeof text !== 'string') {
        throw new BananaError('config', 'The text for send must be a string.');
      }

      if (closed.aborted) {
        throw new BananaError('config', `The chat ${chatId} is closed.`);
      }

      const signal = AbortSignal.any([closed, sendOptions.signal ?? closed]);

      const turn = { ...sendOptions, chatId, text, signal, approve: options.approve };

      return queue.add(() => withDocumentedCode(() => takeTurn(client, turn)));
    },

    jobs: (argument) => withDocumentedCode(() => runJobs(client, chatId, argument)),

    close(): Promise<void> {
      ending.abort();
      closing ??= queue.add(() => client.request('chats.close', { chatId }));

      return closing;
    },
  };
}

export async function startEngine(client: Client, options: EngineOptions): Promise<Engine> {
  const lifetime = new AbortController();
  const opening = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  const engine = new HeldEngine({
    open: (): Client => client,
    answers: ({ kind }): boolean => kind === 'approve',
    hear(event): void {
      if (event.type === 'notice') {
        // Outside the engine's stack, where a fault of the callback cannot unwind it.
        queueMicrotask(() => options.onNotice?.({ level: event.level, text: event.text }));
      }
    },
  });

  await withDocumentedCode(() => engine.client());

  async function open(resume: string | undefined): Promise<Chat> {
    if (resume !== undefined) {
      // An unknown id is an error here, where the engine would begin a chat.
      await client.request('chats.read', { chatId: resume });
    }

    return chatOver(client, await client.openChat({ id: resume, copy: true }), options, lifetime.signal);
  }

  return {
    async openChat(openOptions = {}): Promise<Chat> {
      checkOptions('openChat', openOptions, OPEN_RULES);

      if (lifetime.signal.aborted) {
        throw new BananaError('config', 'The engine is closed.');
      }

      const chat = withDocumentedCode(() => open(openOptions.resume));

      opening.add(chat);

      return chat.finally(() => opening.delete(chat));
    },

    close(): Promise<void> {
      lifetime.abort();
      closing ??= Promise.allSettled(opening).then(() => engine.close());

      return closing;
    },
  };
}
