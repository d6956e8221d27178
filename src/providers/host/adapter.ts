/** Sends each request to the client as `llm.chat`, which answers in one piece. */

import type { HostModel } from '../../protocol/client/options.ts';
import { BananaError } from '../../protocol/errors.ts';
import { argumentsOf, type Message } from '../../protocol/messages.ts';
import type { Params, Result } from '../../protocol/stdio-wire.ts';
import { withoutLeaks } from '../leaks/filter.ts';
import { callsAfterReasoning } from '../leaks/text-calls.ts';
import type { Connection, ModelEvent, ModelRequest, Provider } from '../provider.ts';
import { Reply } from '../reply.ts';
import { withRetries } from '../retries.ts';
import callsAsText from './calls-as-text.md';
import { failureOfClient, refusesOutputLimit } from './failures.ts';
import { HOST_DEFAULT_MODEL } from './names.ts';

/** Without a limit the Go client sends 2,048, which cuts a long write. */
const DEFAULT_OUTPUT_TOKENS = 32_768;
const MIN_OUTPUT_TOKENS = 2048;

interface TextMessage {
  role: 'user' | 'assistant';
  content: string;
}

function partAsText(part: Message['content'][number]): string {
  switch (part.type) {
    case 'text':
      return part.text;
    case 'image':
      return '[An image, which cannot be sent to this model.]';
    case 'reasoning':
      return '';
    case 'tool_call':
      return `<tool_call>{"name": ${JSON.stringify(part.name)}, "arguments": ${
        argumentsOf(part) ? part.arguments.trim() || '{}' : JSON.stringify(part.arguments)
      }}</tool_call>`;
  }
}

function messageAsText(message: Message): string {
  const text = message.content.map(partAsText).filter(Boolean).join('\n');

  if (message.role !== 'tool') {
    return text;
  }

  // A result must not be able to end its tag and go on in the user's voice.
  const body = text.replace(/<(?=\/tool_response)/gi, '&lt;');
  const failed = message.isError ? ' failed="true"' : '';

  return `<tool_response name=${JSON.stringify(message.name)}${failed}>\n${body}\n</tool_response>`;
}

/**
 * A client may forward only `role` and `content`, so those carry everything, and the roles alternate. Results go as
 * the user's, since most servers refuse a `tool` message with no call id.
 */
function transcriptOf(messages: readonly Message[]): TextMessage[] {
  const transcript: TextMessage[] = [];

  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = messageAsText(message);
    const last = transcript.at(-1);

    if (last?.role === role) {
      last.content += `\n\n${content}`;
    } else if (content !== '') {
      transcript.push({ role, content });
    }
  }

  return transcript;
}

function paramsOf({ model }: Connection, { system, tools, messages }: ModelRequest): Params<'llm.chat'> {
  const hasTools = tools.length > 0;

  return {
    messages: [
      { role: 'system', content: hasTools ? `${system}\n\n${callsAsText.trim()}` : system },
      ...transcriptOf(messages),
    ],
    model: model === HOST_DEFAULT_MODEL ? undefined : model,
    tools: hasTools ? tools.map((spec) => ({ type: 'function', function: spec })) : undefined,
  };
}

/** Nobody tells us the limit of the client's model, so one that its server refuses is halved. */
async function askClient(
  hostModel: HostModel,
  params: Params<'llm.chat'>,
  maxTokens: number,
  signal: AbortSignal,
): Promise<Result<'llm.chat'>> {
  try {
    return await hostModel({ ...params, max_tokens: maxTokens }, signal);
  } catch (error) {
    if (refusesOutputLimit(error) && maxTokens >= 2 * MIN_OUTPUT_TOKENS) {
      return askClient(hostModel, params, Math.floor(maxTokens / 2), signal);
    }

    throw failureOfClient(error);
  }
}

function fill(reply: Reply, result: Result<'llm.chat'>, { tools }: ModelRequest): void {
  const text = result.content ?? '';
  const given = result.tool_calls ?? [];
  const isCut = /^(length|max_tokens)$/i.test(result.finish_reason ?? '');
  // The history shows calls after a reply's words, so a model writes them there too.
  const written = given.length > 0 || isCut ? [] : callsAfterReasoning(text, tools);

  reply.addText(written.length > 0 ? text.slice(0, text.search(/^<tool_call>/m)).trimEnd() : text);
  reply.stop = isCut ? 'length' : 'end';

  for (const call of [...given, ...written.map((found) => ({ ...found, id: undefined }))]) {
    reply.addArguments(reply.startCall(call.id ?? undefined, call.name), call.arguments ?? '');
  }
}

export function hostProvider(hostModel: HostModel, connection: Connection): Provider {
  const maxTokens = connection.info?.maxOutput ?? DEFAULT_OUTPUT_TOKENS;
  const retrying = withRetries(async function* (request, signal): AsyncGenerator<ModelEvent> {
    const reply = new Reply(connection, request);

    fill(reply, await askClient(hostModel, paramsOf(connection, request), maxTokens, signal), request);

    yield* [...reply.takeEvents(), reply.finishEvent() ?? []].flat();
  });

  return withoutLeaks(async function* (request, signal): AsyncGenerator<ModelEvent> {
    try {
      yield* retrying(request, signal);
    } catch (error) {
      // `unavailable` would send the chat to a fallback, when the client asked to host the model.
      throw error instanceof BananaError && error.code === 'unavailable'
        ? new BananaError('rejected', error.message)
        : error;
    }
  });
}
