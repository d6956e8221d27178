/** An external engine's calls and saved messages, in our own shapes. */
import type {
  AssistantMessage,
  CallDisplay,
  Message,
  ToolCallPart,
  ToolMessage,
} from '../../protocol/messages.ts';
import type { WireCall, WireMessage } from '../../protocol/stdio-wire.ts';

const MAX_SUBJECT_CHARACTERS = 200;

export function callPartOf({ id, name, args }: WireCall): ToolCallPart {
  return { type: 'tool_call', id, name, arguments: JSON.stringify(args ?? {}) };
}

/** The tool may be unknown to us, so its command or else its first text stands for the call. */
export function displayOf({ name, args }: Pick<WireCall, 'name' | 'args'>): CallDisplay {
  const command = typeof args?.command === 'string' ? args.command : undefined;
  const main = [command, args?.filepath, args?.path, ...Object.values(args ?? {})].find(
    (value) => typeof value === 'string',
  );

  return {
    title: name,
    subject:
      main
        ?.trim()
        .replace(/\n[\s\S]*/, ' …')
        .slice(0, MAX_SUBJECT_CHARACTERS) ?? '',
    command,
  };
}

export function resultOf(call: WireCall): ToolMessage {
  return {
    role: 'tool',
    callId: call.id,
    name: call.name,
    content: [{ type: 'text', text: call.error || call.result || '' }],
    isError: call.status === 'failed' || Boolean(call.error),
    display: displayOf(call),
  };
}

export function replyOf(text: string, calls: WireCall[] = []): AssistantMessage {
  return {
    role: 'assistant',
    content: [{ type: 'text', text }, ...calls.map(callPartOf)],
    origin: { provider: 'engine', model: 'engine' },
    stop: 'end',
  };
}

export function historyOf(saved: readonly WireMessage[]): Message[] {
  return saved.flatMap(({ role, content, tool_calls: calls }): Message[] => {
    if (role === 'assistant') {
      return [replyOf(content ?? '', calls ?? []), ...(calls ?? []).map(resultOf)];
    }

    return role === 'user' ? [{ role, content: [{ type: 'text', text: content ?? '' }] }] : [];
  });
}
