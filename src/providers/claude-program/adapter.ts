/** Makes `claude -p`, which runs a loop of its own, answer one request at a time like any other provider. */
import { BananaError } from '../../protocol/errors.ts';
import type { Connection, ModelEvent, ModelRequest, Provider } from '../provider.ts';
import { withRetries } from '../retries.ts';
import { Conversation } from './conversation.ts';
import { launchOf } from './launch.ts';

export function createAdapter(connection: Connection): Provider {
  const { surroundings } = connection;

  if (!surroundings) {
    throw new BananaError('internal', 'claude cannot be started without an environment.');
  }

  const launch = launchOf(connection, surroundings);
  const { lifetime } = surroundings;
  const waiting = new Set<Conversation>();
  const replying = new Set<Conversation>();

  lifetime.addEventListener('abort', () => {
    for (const conversation of [...waiting, ...replying]) {
      conversation.close(lifetime.reason);
    }
  });

  function conversationFor(request: ModelRequest): Conversation {
    const { system, tools } = request;
    const continued = [...waiting].find((conversation) => conversation.isContinuedBy(request));

    if (continued) {
      waiting.delete(continued);

      return continued;
    }

    // A request without tools is a question on the side, and replaces nothing.
    for (const conversation of tools.length > 0 ? waiting : []) {
      if (!conversation.isHeldForAnother(request)) {
        conversation.close();
        waiting.delete(conversation);
      }
    }

    return new Conversation(connection, launch, { system, tools });
  }

  return withRetries(async function* (request, signal): AsyncGenerator<ModelEvent> {
    lifetime.throwIfAborted();

    const conversation = conversationFor(request);
    let finish: ModelEvent;

    replying.add(conversation);

    try {
      finish = yield* conversation.reply(request, signal);
      signal.throwIfAborted();

      if (conversation.isOpen && request.tools.length > 0) {
        waiting.add(conversation);
      }
    } finally {
      replying.delete(conversation);

      if (!waiting.has(conversation)) {
        conversation.close();
      }
    }

    yield finish;
  });
}
