/** Ollama's native format, which alone lets a client set the context size. */
import type { ChatRequest, ChatResponse, Message, ShowResponse, ToolCall } from 'ollama';
import { BananaError } from '../../protocol/errors.ts';
import type { UserMessage } from '../../protocol/messages.ts';
import { assembleChatBody, cachePieces, toJson } from '../body.ts';
import { createTurnReader, imagesIn, joinText, type Turn } from '../history.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { count, Reply } from '../reply.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';

/** Room for real work. A model's whole window often needs more memory than its machine has. */
const DEFAULT_CONTEXT_TOKENS = 32_768;

/** The server has these fields; its JavaScript client's types lag behind. */
type WireMessage = Omit<Message, 'tool_calls'> & {
  tool_calls?: (ToolCall & { id?: string })[];
  tool_call_id?: string;
};
type Fields = ChatRequest & { truncate: boolean; shift: boolean };
type Line = Partial<Omit<ChatResponse, 'message'>> & { message?: WireMessage };

interface ModelProfile {
  thinks: boolean;
  contextTokens: number;
  turnsOf: ReturnType<typeof createTurnReader>;
}

function profileOf(connection: Connection, shown: Partial<ShowResponse>): ModelProfile {
  const { capabilities = [], parameters = '' } = shown;
  const info = Object(shown.model_info);
  const longest = count(info[`${info['general.architecture']}.context_length`]) || Number.POSITIVE_INFINITY;
  const fromModelfile = Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]);

  return {
    thinks: capabilities.includes('thinking'),
    contextTokens: Math.min(connection.contextWindow || fromModelfile || DEFAULT_CONTEXT_TOKENS, longest),
    turnsOf: createTurnReader({ connection, seesImages: capabilities.includes('vision') }),
  };
}

/** Undefined when the server will not say. If the model is missing, the chat request reports that. */
async function fetchProfile(
  transport: Transport,
  connection: Connection,
  signal: AbortSignal,
): Promise<ModelProfile | undefined> {
  const call = { path: 'show', body: Buffer.from(toJson({ model: connection.model })) };

  try {
    return await transport.lookUp(call, signal, (shown: ShowResponse) => profileOf(connection, shown));
  } catch (error) {
    if (error instanceof BananaError && error.code === 'rejected') {
      return undefined;
    }

    throw error;
  }
}

function contentOf(parts: UserMessage['content']): Pick<Message, 'content' | 'images'> {
  const images = imagesIn(parts).map((image) => image.base64);

  return { content: joinText(parts), ...(images.length > 0 && { images }) };
}

function toMessages(turn: Turn): WireMessage[] {
  if (turn.side === 'user') {
    // Ollama joins neighbouring messages of one role itself.
    return [
      ...turn.results.map(({ content, name, callId }) => ({
        role: 'tool',
        ...contentOf(content),
        tool_name: name,
        tool_call_id: callId,
      })),
      ...turn.parts.map((part) => ({ role: 'user', ...contentOf([part]) })),
    ];
  }

  const thinking = joinText(turn.parts, 'reasoning');
  const calls = turn.parts
    .filter((part) => part.type === 'tool_call')
    .map((call) => ({ id: call.id, function: { name: call.name, arguments: JSON.parse(call.arguments) } }));

  return [
    {
      role: 'assistant',
      content: joinText(turn.parts),
      ...(thinking && { thinking }),
      ...(calls.length > 0 && { tool_calls: calls }),
    },
  ];
}

function readLine(reply: Reply, line: Line): void {
  reply.addReasoning(line.message?.thinking);
  reply.addText(line.message?.content);

  for (const call of line.message?.tool_calls ?? []) {
    const part = reply.startCall(call.id, call.function.name);

    reply.addArguments(part, JSON.stringify(call.function.arguments ?? {}));
  }

  if (!line.done) {
    return;
  }

  reply.stop = line.done_reason === 'length' ? 'length' : 'end';
  reply.isOver = true;

  if (line.prompt_eval_count || line.eval_count) {
    const input = count(line.prompt_eval_count);

    reply.usage = { input, cacheRead: 0, cacheWrite: 0, output: count(line.eval_count) };
  }
}

export function createAdapter(connection: Connection): Provider {
  const transport = new Transport(connection);
  const pieceOf = cachePieces(toMessages);
  let known: ModelProfile | undefined;

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    known ??= await fetchProfile(transport, connection, signal);

    const { thinks, contextTokens, turnsOf } = known ?? profileOf(connection, {});
    const isHosted = connection.vendor.id === 'ollama_cloud' || /[:-]cloud$/.test(connection.model);
    const fields: Fields = {
      model: connection.model,
      stream: true,
      // Otherwise a long chat silently loses its oldest messages.
      truncate: false,
      shift: false,
      ...(thinks && { think: true }),
      ...(!isHosted && { options: { num_ctx: contextTokens } }),
    };
    const body = assembleChatBody(fields, request, turnsOf(request.messages).map(pieceOf));

    const reply = new Reply(connection, request);
    const read = (line: Line): void => readLine(reply, line);

    yield* streamReply(transport, { path: 'chat', body, framing: 'lines', reply, read }, signal);
  };
}
