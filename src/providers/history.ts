/** Makes the neutral history acceptable to whichever model reads it next. */

import {
  type AssistantMessage,
  argumentsOf,
  type ImagePart,
  type Message,
  type TextPart,
  type ToolMessage,
  type UserMessage,
} from '../protocol/messages.ts';
import { abilitiesOf } from './abilities.ts';
import { toJson } from './body.ts';
import type { Connection } from './provider.ts';

/** The narrowest of the formats' rules. */
const PORTABLE_CALL_ID = /^[\w-]{1,40}$/;
const MAX_NAME_LENGTH = 64;
const SHORT_CALL_ID = /^[a-z\d]{9}$/i;
const PORTABLE_IMAGE = /^image\/(png|jpeg|gif|webp)$/;

/** Neighbouring messages of one side. Many chat templates demand that the sides alternate. */
export type MessageGroup =
  | { side: 'assistant'; parts: AssistantMessage['content'] }
  | { side: 'user'; results: ToolMessage[]; parts: UserMessage['content'] };

interface TargetModel {
  connection: Connection;
  /** By default, what is known of the model. */
  seesImages?: boolean;
}

function isOwnReply(message: Message | undefined, { connection }: TargetModel): boolean {
  return (
    message?.role === 'assistant' &&
    message.origin.provider === connection.vendor.id &&
    message.origin.model === connection.model
  );
}

/** A model gets its own ids back as they were: Kimi K2 stops calling tools when they have another form. */
function portableId(id: string, isOwn: boolean, { connection }: TargetModel): string {
  const isShort = connection.vendor.quirks?.shortCallIds;

  if (isShort ? SHORT_CALL_ID.test(id) : isOwn || PORTABLE_CALL_ID.test(id)) {
    return id;
  }

  const { createHash } = process.getBuiltinModule('node:crypto');
  const hash = createHash('sha256').update(id).digest('base64').replace(/\W/g, '');

  return isShort ? hash.slice(0, 9) : `call_${hash.slice(0, 24)}`;
}

function portableName(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_LENGTH) || 'unnamed';
}

function hasWords(part: TextPart): boolean {
  return /[^\s\p{Surrogate}]/u.test(part.text);
}

function canSee({ mimeType }: ImagePart, target: TargetModel): boolean {
  const { connection, seesImages = abilitiesOf(connection).images ?? true } = target;
  const isGemini = (connection.vendor.keyOf ?? connection.vendor.wire) === 'gemini';

  return seesImages && PORTABLE_IMAGE.test(mimeType) && !(isGemini && mimeType === 'image/gif');
}

function prepareContent(content: UserMessage['content'], target: TargetModel): UserMessage['content'] {
  return content
    .filter((part) => part.type !== 'text' || hasWords(part))
    .map((part) =>
      part.type === 'image' && !canSee(part, target)
        ? { type: 'text', text: `[An image (${part.mimeType}) was left out: this model cannot read it.]` }
        : part,
    );
}

function prepareReply(message: AssistantMessage, target: TargetModel): AssistantMessage['content'] {
  const isOwn = isOwnReply(message, target);

  return message.content.flatMap((part): AssistantMessage['content'] => {
    switch (part.type) {
      case 'text':
        return hasWords(part) ? [part] : [];
      case 'reasoning':
        return isOwn ? [part] : [];
      default:
        // Servers parse earlier calls. The result of a malformed one already says what was wrong with it.
        return [
          {
            type: 'tool_call',
            id: portableId(part.id, isOwn, target),
            name: portableName(part.name),
            arguments: toJson(argumentsOf(part) ?? {}),
            ...(isOwn && { opaque: part.opaque }),
          },
        ];
    }
  });
}

function prepareResult(result: ToolMessage, isOwn: boolean, target: TargetModel): ToolMessage {
  const content = prepareContent(result.content, target);

  if (!content.some((part) => part.type === 'text')) {
    content.unshift({ type: 'text', text: content.length > 0 ? '(see the image)' : '(no output)' });
  }

  return {
    ...result,
    callId: portableId(result.callId, isOwn, target),
    name: portableName(result.name),
    content,
  };
}

function isEmpty(message: Message): boolean {
  return (
    message.role !== 'tool' &&
    message.content.every((part) => part.type === 'reasoning' || (part.type === 'text' && !hasWords(part)))
  );
}

function prepareTurn({ members, before }: Group, target: TargetModel): MessageGroup {
  const replies = members.filter((message) => message.role === 'assistant');

  if (replies.length > 0) {
    return { side: 'assistant', parts: replies.flatMap((reply) => prepareReply(reply, target)) };
  }

  return {
    side: 'user',
    results: members.flatMap((message) =>
      message.role === 'tool' ? prepareResult(message, isOwnReply(before, target), target) : [],
    ),
    parts: members.flatMap((message) =>
      message.role === 'user' ? prepareContent(message.content, target) : [],
    ),
  };
}

interface Group {
  /** The index of its first message. */
  start: number;
  /** The message before it, which made the calls that its results answer. */
  before: Message | undefined;
  members: [Message, ...Message[]];
}

function groupBySide(messages: readonly Message[], from: number): Group[] {
  const groups: Group[] = [];

  for (const [offset, message] of messages.slice(from).entries()) {
    if (isEmpty(message)) {
      continue;
    }

    const members = groups.at(-1)?.members;

    if (members && (members[0].role === 'assistant') === (message.role === 'assistant')) {
      members.push(message);
    } else {
      groups.push({ start: from + offset, before: messages[from + offset - 1], members: [message] });
    }
  }

  return groups;
}

function startsWith(messages: readonly Message[], start: readonly Message[]): boolean {
  return start.every((message, at) => message === messages[at]);
}

/**
 * The same messages give the very same `MessageGroup` object, so what is made of it can be kept. Of a history that extends
 * the one before, only the last turn and what follows it are read again.
 */
export function createTurnReader(target: TargetModel): (messages: readonly Message[]) => MessageGroup[] {
  const known = new WeakMap<Message, { members: Message[]; turn: MessageGroup }>();
  let last = { messages: [] as Message[], turns: [] as MessageGroup[], lastTurnStart: 0 };

  function turnOf(group: Group): MessageGroup {
    const { members } = group;
    const kept = known.get(members[0]);

    if (kept?.members.length === members.length && startsWith(members, kept.members)) {
      return kept.turn;
    }

    const turn = prepareTurn(group, target);

    known.set(members[0], { members, turn });

    return turn;
  }

  return (messages): MessageGroup[] => {
    const extendsLast = startsWith(messages, last.messages);
    const groups = groupBySide(messages, extendsLast ? last.lastTurnStart : 0);
    const turns = (extendsLast ? last.turns.slice(0, -1) : []).concat(groups.map(turnOf));

    last = { messages: [...messages], turns, lastTurnStart: groups.at(-1)?.start ?? 0 };

    return [...turns];
  };
}

export function joinText(parts: Readonly<Message['content']>, type: 'text' | 'reasoning' = 'text'): string {
  return parts.flatMap((part) => (part.type === type ? part.text : [])).join('\n\n');
}

export type ImageHolder = UserMessage | ToolMessage;

export function holdsImage(message: Message): message is ImageHolder {
  return message.content.some(({ type }) => type === 'image');
}

export function imagesIn(parts: UserMessage['content']): ImagePart[] {
  return parts.filter((part) => part.type === 'image');
}

export function dataUrlOf({ mimeType, base64 }: ImagePart): string {
  return `data:${mimeType};base64,${base64}`;
}
