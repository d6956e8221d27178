/** Appends each finished model call to a JSONL file, in OpenAI's layout, as training data. */
import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type AssistantMessage, callsOf, type Message, textOf } from '../protocol/messages.ts';
import type { ModelEvent, ModelRequest, Provider } from './provider.ts';

export interface TraceOptions {
  /** A file, or a directory that exists or ends in a slash. */
  path: string;
  origin: { provider: string; model: string };
  workspace: string;
}

function tracedCalls(message: AssistantMessage): object[] | undefined {
  const calls = callsOf(message).map(({ id, name, arguments: text }) => ({
    id,
    type: 'function',
    function: { name, arguments: text },
  }));

  return calls.length > 0 ? calls : undefined;
}

function tracedMessage(message: Message): object {
  return {
    role: message.role,
    content: textOf(message),
    tool_calls: message.role === 'assistant' ? tracedCalls(message) : undefined,
    tool_call_id: message.role === 'tool' ? message.callId : undefined,
  };
}

function append(
  { path, origin, workspace }: TraceOptions,
  request: ModelRequest,
  reply: AssistantMessage,
  elapsedMs: number,
): void {
  const timestamp = new Date().toISOString();
  const line = JSON.stringify({
    timestamp,
    ...origin,
    messages: [{ role: 'system', content: request.system }, ...request.messages.map(tracedMessage)],
    tools:
      request.tools.length > 0
        ? request.tools.map((tool) => ({ type: 'function', function: tool }))
        : undefined,
    completion: textOf(reply),
    tool_calls: tracedCalls(reply),
    elapsed_ms: elapsedMs,
    workspace,
    chat_id: request.chatId,
  });

  try {
    const isDirectory = path.endsWith('/') || statSync(path, { throwIfNoEntry: false })?.isDirectory();
    const file = isDirectory ? join(path, `${timestamp.slice(0, 10)}.jsonl`) : path;

    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, `${line}\n`, { mode: 0o600 });
  } catch {
    // A trace is never worth a failed turn.
  }
}

export function withTrace(provider: Provider, options: TraceOptions): Provider {
  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    const startedAt = Date.now();

    for await (const event of provider(request, signal)) {
      if (event.type === 'finish') {
        append(options, request, event.message, Date.now() - startedAt);
      }

      yield event;
    }
  };
}
