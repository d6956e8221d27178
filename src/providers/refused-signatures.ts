/** Signed reasoning stops being valid when the key or the account changes, and would fail every later request. */
import { BananaError } from '../protocol/errors.ts';
import type { AssistantMessage, Message } from '../protocol/messages.ts';
import type { ModelEvent, Provider } from './provider.ts';

const SIGNED_REASONING = /thought.?signature|signature.{0,20}thinking|thinking.{0,60}(signature|bound to)|encrypted.content/i;

type Part = AssistantMessage['content'][number];

function sealOf(part: Part): string | undefined {
  return part.type !== 'text' && typeof part.opaque === 'object' ? JSON.stringify(part.opaque) : undefined;
}

function sealsIn(messages: readonly Message[]): string[] {
  return messages.flatMap((message) =>
    message.role === 'assistant' ? message.content.flatMap((part) => sealOf(part) ?? []) : [],
  );
}

function isRefusal(error: unknown): boolean {
  return error instanceof BananaError && error.code === 'rejected' && SIGNED_REASONING.test(error.message);
}

/** After a refusal, the signatures of that request stay out. Those that come later are sent as usual. */
export function withoutRefusedSignatures(provider: Provider): Provider {
  const refused = new Set<string | undefined>();
  // An adapter keeps what it made of a message, so each is copied only once.
  let copies = new WeakMap<Message, Message>();

  function unsigned(message: Message): Message {
    if (refused.size === 0 || message.role !== 'assistant') {
      return message;
    }

    const copy = copies.get(message) ?? {
      ...message,
      content: message.content.map((part) => (refused.has(sealOf(part)) ? { ...part, opaque: undefined } : part)),
    };

    copies.set(message, copy);

    return copy;
  }

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    const messages = refused.size > 0 ? request.messages.map(unsigned) : request.messages;

    try {
      yield* provider({ ...request, messages }, signal);
    } catch (error) {
      const seals = isRefusal(error) ? sealsIn(messages) : [];

      if (seals.length === 0) {
        throw error;
      }

      for (const seal of seals) {
        refused.add(seal);
      }

      copies = new WeakMap();

      const reason = 'The signatures of earlier reasoning were refused, so they are left out';

      yield { type: 'retry', attempt: 1, reason, delayMs: 0 };
      yield* provider({ ...request, messages: request.messages.map(unsigned) }, signal);
    }
  };
}
