/** An external engine's calls and saved chats, in our own shapes. */
import { leadsTo } from '../../agent/saved-chats/latest.ts';
import { BananaError } from '../../protocol/errors.ts';
import type {
  AssistantMessage,
  CallDisplay,
  Message,
  ToolCallPart,
  ToolMessage,
} from '../../protocol/messages.ts';
import type { WireCall, WireMessage, WireSession } from '../../protocol/stdio-wire.ts';
import type { EngineLink } from './link.ts';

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

function historyOf(saved: readonly WireMessage[]): Message[] {
  return saved.flatMap(({ role, content, tool_calls: calls }): Message[] => {
    if (role === 'assistant') {
      return [replyOf(content ?? '', calls ?? []), ...(calls ?? []).map(resultOf)];
    }

    return role === 'user' ? [{ role, content: [{ type: 'text', text: content ?? '' }] }] : [];
  });
}

/** Newest first. */
export async function listSaved(link: EngineLink): Promise<WireSession[]> {
  const { sessions } = await link.request('session.list', {});

  return (sessions ?? []).toSorted(
    (first, second) => Date.parse(second.updated_at) - Date.parse(first.updated_at),
  );
}

/** The chat whose id starts with `wanted`, or for `true` the latest that worked in `root`. */
export async function loadSaved(
  link: EngineLink,
  wanted: string | true,
  root: string,
): Promise<{ id: string; messages: Message[] } | undefined> {
  const ids = (await listSaved(link))
    .filter(({ work_dir }) => wanted !== true || (work_dir && leadsTo(work_dir, [root])))
    .map(({ session_id }) => session_id);
  const matches =
    wanted === true ? ids.slice(0, 1) : ids.filter((id) => wanted !== '' && id.startsWith(wanted));
  const exact = matches.find((id) => id === wanted);
  const id = exact ?? matches[0];

  if (!exact && matches.length > 1) {
    throw new BananaError(
      'invalid_input',
      `${matches.length} chats have an id that starts with "${wanted}". Give more of it.`,
    );
  }

  return id === undefined
    ? undefined
    : { id, messages: historyOf((await link.request('session.load', { session_id: id })).messages ?? []) };
}
