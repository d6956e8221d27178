/** Ollama's native format, which alone lets a client set the context size. */
import type { ChatRequest, ChatResponse, Message, ToolCall } from 'ollama';
import type { UserMessage } from '../../protocol/messages.ts';
import { effortOf } from '../abilities.ts';
import { assembleChatBody, cachePieces } from '../body.ts';
import { createTurnReader, imagesIn, joinText, type MessageGroup } from '../history.ts';
import { withoutLeaks } from '../leaks/filter.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { count, Reply } from '../reply.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';
import { fetchProfile, type ModelProfile, profileOf } from './ollama-profile.ts';

/** The server has these fields; its JavaScript client's types lag behind. */
type WireMessage = Omit<Message, 'tool_calls'> & {
  tool_calls?: (ToolCall & { id?: string })[];
  tool_call_id?: string;
};
type Fields = ChatRequest & { truncate: boolean; shift: boolean };
type OllamaLine = Partial<Omit<ChatResponse, 'message'>> & { message?: WireMessage };

function contentOf(parts: UserMessage['content']): Pick<Message, 'content' | 'images'> {
  const images = imagesIn(parts).map((image) => image.base64);

  return { content: joinText(parts), ...(images.length > 0 && { images }) };
}

function toMessages(turn: MessageGroup): WireMessage[] {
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

function readLine(reply: Reply, line: OllamaLine): void {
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

/** Of the models that think, only gpt-oss is known to take a level. Others may refuse one. */
function thinkingOf(connection: Connection): Fields['think'] {
  const effort = effortOf(connection);

  return effort === 'xhigh' || effort === 'max' ? 'high' : (effort ?? true);
}

export function createAdapter(connection: Connection): Provider {
  const transport = new Transport(connection);
  const pieceOf = cachePieces(toMessages);
  const think = thinkingOf(connection);
  const turnsWithImages = createTurnReader({ connection, seesImages: true });
  const turnsWithoutImages = createTurnReader({ connection, seesImages: false });
  let known: ModelProfile | undefined;

  return withoutLeaks(async function* (request, signal): AsyncGenerator<ModelEvent> {
    known ??= await fetchProfile(transport, connection, signal);

    const { thinks, seesImages, contextTokens, isHosted } = known ?? profileOf(connection, {});
    const turnsOf = seesImages ? turnsWithImages : turnsWithoutImages;
    const fields: Fields = {
      model: connection.model,
      stream: true,
      // Otherwise a long chat silently loses its oldest messages.
      truncate: false,
      shift: false,
      ...(thinks && { think }),
      ...(!isHosted && { options: { num_ctx: contextTokens } }),
    };
    const body = assembleChatBody(fields, request, turnsOf(request.messages).map(pieceOf));

    const reply = new Reply(connection, request);
    const read = (line: OllamaLine): void => readLine(reply, line);

    yield* streamReply(transport, { path: 'chat', body, isLines: true, reply, read }, signal);
  });
}
