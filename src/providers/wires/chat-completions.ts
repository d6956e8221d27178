/** OpenAI's Chat Completions format, as compatible servers speak it. */
import type { ChatCompletionCreateParamsStreaming } from 'openai/resources/chat/completions';
import { abilitiesOf, effortOf } from '../abilities.ts';
import { assembleChatBody, cachePieces } from '../body.ts';
import { type Concession, withConcessions } from '../concessions.ts';
import { createTurnReader, type Turn } from '../history.ts';
import { withoutLeaks } from '../leaks/filter.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { Reply } from '../reply.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';
import { toChatMessages } from './chat-messages.ts';
import { createChatReader } from './chat-reader.ts';

/** How llama.cpp, LM Studio and OpenRouter, vLLM and DeepSeek refuse an image. */
const TAKES_NO_IMAGES =
  /image input is not supported|support image|not a multimodal|unknown variant .image_url/i;

type Fields = Omit<ChatCompletionCreateParamsStreaming, 'messages'>;

function fieldsOf(connection: Connection): Fields {
  const { model, vendor, extendedCache } = connection;
  const { nestedEffort, noStreamOptions, claudeCacheMarkers } = vendor.quirks ?? {};
  const effort = effortOf(connection);
  const marksCache = claudeCacheMarkers && /anthropic\/|claude/.test(model);

  return {
    model,
    stream: true,
    ...(!noStreamOptions && { stream_options: { include_usage: true } }),
    ...(effort && (nestedEffort ? { reasoning: { effort } } : { reasoning_effort: effort })),
    ...(marksCache && { cache_control: { type: 'ephemeral', ...(extendedCache && { ttl: '1h' }) } }),
  };
}

export function createAdapter(connection: Connection): Provider {
  const { name, quirks = {} } = connection.vendor;
  const transport = new Transport(connection);
  const fields = fieldsOf(connection);
  const pieceOf = cachePieces((turn: Turn) => toChatMessages(turn, quirks));
  let turnsOf = createTurnReader({ connection, seesImages: abilitiesOf(connection).images ?? true });

  const leaveImagesOut: Concession = {
    refusal: TAKES_NO_IMAGES,
    reason: `${connection.model} takes no images, so they are left out`,
    make(): void {
      turnsOf = createTurnReader({ connection, seesImages: false });
    },
  };

  const send: Provider = (request, signal): AsyncIterable<ModelEvent> => {
    const body = assembleChatBody(fields, request, turnsOf(request.messages).map(pieceOf));

    const reply = new Reply(connection, request);
    const read = createChatReader(reply, name);

    return streamReply(transport, { path: 'chat/completions', body, framing: 'events', reply, read }, signal);
  };

  return withConcessions(quirks.cleanText ? send : withoutLeaks(send), [leaveImagesOut]);
}
