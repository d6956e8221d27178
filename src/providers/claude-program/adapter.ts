/** Makes `claude -p`, which runs a loop of its own, answer one request at a time like any other provider. */
import { BananaError } from '../../protocol/errors.ts';
import type { Connection, ModelEvent, ModelRequest, Provider } from '../provider.ts';
import { withRetries } from '../retries.ts';
import { launchOf } from './launch.ts';
import { ClaudeSession } from './session.ts';

export function createAdapter(connection: Connection): Provider {
  const { providerHost } = connection;

  if (!providerHost) {
    throw new BananaError('internal', 'claude cannot be started without an environment.');
  }

  const launch = launchOf(connection, providerHost);
  const { lifetime } = providerHost;
  const waiting = new Set<ClaudeSession>();
  const replying = new Set<ClaudeSession>();

  lifetime.addEventListener('abort', () => {
    for (const session of [...waiting, ...replying]) {
      session.close(lifetime.reason);
    }
  });

  function sessionFor(request: ModelRequest): ClaudeSession {
    const { system, tools } = request;
    const continued = [...waiting].find((session) => session.isContinuedBy(request));

    if (continued) {
      waiting.delete(continued);

      return continued;
    }

    // A request without tools is a question on the side, and replaces nothing.
    for (const session of tools.length > 0 ? waiting : []) {
      if (!session.isHeldForAnother(request)) {
        session.close();
        waiting.delete(session);
      }
    }

    return new ClaudeSession(connection, launch, { system, tools });
  }

  return withRetries(async function* (request, signal): AsyncGenerator<ModelEvent> {
    lifetime.throwIfAborted();

    const session = sessionFor(request);
    let finish: ModelEvent;

    replying.add(session);

    try {
      finish = yield* session.reply(request, signal);
      signal.throwIfAborted();

      if (session.isOpen && request.tools.length > 0) {
        waiting.add(session);
      }
    } finally {
      replying.delete(session);

      if (!waiting.has(session)) {
        session.close();
      }
    }

    yield finish;
  });
}
