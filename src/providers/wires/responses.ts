/** OpenAI's Responses format. Nothing is stored on the server: reasoning comes back encrypted. */
import type { ResponseCreateParamsStreaming } from 'openai/resources/responses/responses';
import { abilitiesOf, effortOf, isReasoning } from '../abilities.ts';
import { assembleBody, cachePieces, toPiece } from '../body.ts';
import { withConcessions } from '../concessions.ts';
import { createTurnReader } from '../history.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { Reply } from '../reply.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';
import { toItems } from './responses-items.ts';
import { createResponsesReader } from './responses-reader.ts';

export interface Route {
  transport: Transport;
  headers?: Record<string, string>;
}

/** Sends requests with the same prefix to the same cache. */
function cacheKey(system: string): string {
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(system).digest('hex');
}

/** The route is asked for at each request, since a login's changes with its token. */
export function createResponsesProvider(connection: Connection, route: () => Route): Provider {
  const { model, vendor } = connection;
  const { images = true } = abilitiesOf(connection);
  const reasoning = isReasoning(connection);
  const effort = effortOf(connection);
  const turnsOf = createTurnReader({ connection, seesImages: images });
  const pieceOf = cachePieces(toItems);
  let summary: 'auto' | undefined = 'auto';
  // ChatGPT caches the system prompt only when it is an item.
  let isSystemAnItem = vendor.login === 'codex';

  const send: Provider = (request, signal): AsyncIterable<ModelEvent> => {
    const { system, tools, messages } = request;
    const fields: Omit<ResponseCreateParamsStreaming, 'input'> = {
      model,
      stream: true,
      store: false,
      prompt_cache_key: cacheKey(system),
      ...((reasoning || effort) && {
        reasoning: { effort, summary },
        include: ['reasoning.encrypted_content'],
      }),
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, parameters }) => ({
          type: 'function',
          name,
          description,
          parameters,
          strict: false,
        })),
      }),
      instructions: isSystemAnItem ? '' : system,
    };
    const lead = isSystemAnItem && system.trim() ? [toPiece([{ role: 'developer', content: system }])] : [];
    const body = assembleBody(fields, [...lead, ...turnsOf(messages).map(pieceOf)], 'input');

    const { transport, headers } = route();
    const reply = new Reply(connection, request);
    const read = createResponsesReader(reply, transport.address);

    return streamReply(
      transport,
      { path: 'responses', headers, body, framing: 'events', reply, read },
      signal,
    );
  };

  return withConcessions(send, [
    {
      refusal: /must be verified to generate reasoning summaries/i,
      reason: `${vendor.name} shows reasoning only to verified organisations, so it is not asked for`,
      make(): void {
        summary = undefined;
      },
    },
    {
      refusal: /instructions are required/i,
      reason: `${vendor.name} wants the system prompt as instructions`,
      make(): void {
        isSystemAnItem = false;
      },
    },
  ]);
}

export function createAdapter(connection: Connection): Provider {
  const transport = new Transport(connection);

  return createResponsesProvider(connection, () => ({ transport }));
}
