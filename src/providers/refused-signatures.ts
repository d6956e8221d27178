/** Signed reasoning stops being valid when the key or the account changes, and would fail every later request. */
import { BananaError } from '../protocol/errors.ts';
import type { AssistantMessage, Message, ReasoningPart } from '../protocol/messages.ts';
import type { ModelEvent, Provider } from './provider.ts';

const SIGNED_REASONING =
  /thought.?signature|signature.{0,20}thinking|thinking.{0,60}(signature|bound to)|encrypted.content/i;

/** Heads the first reply that came without the earlier signatures. It is saved with it, so a resumed chat knows. */
const MARK: ReasoningPart = { type: 'reasoning', text: '', opaque: { earlierSignaturesRefused: true } };

/** An adapter keeps what it made of a message, so each is copied only once. */
const unsignedCopies = new WeakMap<Message, Message>();
const unmarkedCopies = new WeakMap<Message, Message>();

type Part = AssistantMessage['content'][number];

function isMark(part: Part): boolean {
  return part.type === 'reasoning' && Object(part.opaque).earlierSignaturesRefused === true;
}

function isSigned(part: Part): boolean {
  return part.type !== 'text' && typeof part.opaque === 'object';
}

function copyOf(message: AssistantMessage, keepsSignatures: boolean): Message {
  const copies = keepsSignatures ? unmarkedCopies : unsignedCopies;
  const copy = copies.get(message) ?? {
    ...message,
    content: message.content
      .filter((part) => !isMark(part))
      .map((part) => (keepsSignatures || !isSigned(part) ? part : { ...part, opaque: undefined })),
  };

  copies.set(message, copy);

  return copy;
}

/** Takes the signatures from the messages before `end`, and the mark from the one at `end`. */
function unsignedBefore(messages: readonly Message[], end: number): readonly Message[] {
  return messages.map((message, at) =>
    message.role === 'assistant' && at <= end ? copyOf(message, at === end) : message,
  );
}

function isRefusal(error: unknown): boolean {
  return error instanceof BananaError && error.code === 'rejected' && SIGNED_REASONING.test(error.message);
}

/** After a refusal, the signatures of that request stay out. Those that come later are sent as usual. */
export function withoutRefusedSignatures(provider: Provider, model: string): Provider {
  function hasPart(message: Message, test: (part: Part) => boolean): boolean {
    return message.role === 'assistant' && message.origin.model === model && message.content.some(test);
  }

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    const marked = request.messages.findLastIndex((message) => hasPart(message, isMark));
    const messages = marked < 0 ? request.messages : unsignedBefore(request.messages, marked);

    try {
      return yield* provider({ ...request, messages }, signal);
    } catch (error) {
      if (!isRefusal(error) || !messages.some((message) => hasPart(message, isSigned))) {
        throw error;
      }
    }

    const reason = 'The signatures of earlier reasoning were refused, so they are left out';
    const unsigned = unsignedBefore(request.messages, messages.length);

    yield { type: 'retry', attempt: 1, reason, delayMs: 0 };

    for await (const event of provider({ ...request, messages: unsigned }, signal)) {
      yield event.type === 'finish'
        ? { ...event, message: { ...event.message, content: [MARK, ...event.message.content] } }
        : event;
    }
  };
}
