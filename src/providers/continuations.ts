/** A reply that the provider delivers over several requests: Gemini's `CONTINUATION`, Anthropic's `pause_turn`. */
import { BananaError } from '../protocol/errors.ts';
import { type AssistantMessage, textOf } from '../protocol/messages.ts';
import type { ModelEvent, ModelRequest, Provider } from './provider.ts';

const MAX_REQUESTS = 20;

/** A piece may end in the middle of a word, so the text on both sides of the break becomes one part. */
function join(earlier: AssistantMessage | undefined, next: AssistantMessage): AssistantMessage {
  const before = earlier?.content ?? [];
  const last = before.at(-1);
  const [first, ...rest] = next.content;

  if (last?.type === 'text' && first?.type === 'text') {
    return { ...next, content: [...before.slice(0, -1), { ...last, text: last.text + first.text }, ...rest] };
  }

  return { ...next, content: [...before, ...next.content] };
}

function requestForRest(request: ModelRequest, soFar: AssistantMessage, token?: string): ModelRequest {
  return token
    ? { ...request, continuationToken: token }
    : { ...request, messages: [...request.messages, soFar] };
}

/** Wrap a metered provider in this, so that each request is billed and held to the budget. */
export function withContinuations(provider: Provider): Provider {
  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    let soFar: AssistantMessage | undefined;
    let next: ModelRequest | undefined = request;

    for (let requests = 0; next; requests += 1) {
      if (requests === MAX_REQUESTS) {
        throw new BananaError(
          'incomplete',
          `The reply was still unfinished after ${MAX_REQUESTS} requests. Ask for less at a time, or choose another model.`,
        );
      }

      const events: AsyncIterable<ModelEvent> = provider(next, signal);

      next = undefined;

      for await (const event of events) {
        if (event.type === 'finish') {
          soFar = join(soFar, event.message);
          next = event.continuation && requestForRest(request, soFar, event.continuation.token);
        }

        if (!next) {
          yield event.type === 'finish' && soFar ? { ...event, message: soFar } : event;
        }

        // A retry voids all that was streamed, and the earlier pieces still stand.
        if (event.type === 'retry' && soFar && textOf(soFar)) {
          yield { type: 'text_delta', text: textOf(soFar) };
        }
      }
    }
  };
}
