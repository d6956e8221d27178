/** What wakes the phone, and how it is made to fit in a push. */
import type { ChatStatus } from '../../protocol/chat.ts';
import type { Cipher } from '../../remote/crypto.ts';
import type { RemoteQuestion } from '../../remote/messages.ts';
import type { ApprovalRequest, PushPayload } from '../../remote/payloads.ts';
import { nameOf, requestOf } from '../../remote/requests.ts';
import { type Envelope, MAX_PUSHED_LENGTH } from '../../remote/wire.ts';
import { clip } from './disclosure.ts';

const NEWS_CHARACTERS = 240;
/** For each field of a request too large to push whole. The first that fits is used. */
const EXCERPT_CHARACTERS = [240, 40];

type News = Extract<PushPayload, { type: 'news' }>;

export function newsOf(status: ChatStatus, id: string, about: News['about'], text: string): News {
  return {
    type: 'news',
    id,
    chatId: status.id,
    chatName: nameOf(status),
    about,
    text: clip(text, NEWS_CHARACTERS),
  };
}

export function pushFor(origin: string, status: ChatStatus, question: RemoteQuestion): PushPayload {
  return question.kind === 'approve'
    ? { type: 'request', request: requestOf(origin, status, question) }
    : newsOf(status, question.id, 'question', question.title);
}

/** A question and its closing have the same one. */
export function topicOf(push: PushPayload): string {
  return push.type === 'request' ? push.request.id : push.type === 'closed' ? push.requestId : push.id;
}

/** Enough to recognise the request and deny it. */
function excerptOf({ action, reason, ...request }: ApprovalRequest, characters: number): ApprovalRequest {
  const cut = (text: string | undefined): string | undefined => text && clip(text, characters);

  return {
    ...request,
    action: {
      toolName: clip(action.toolName, characters),
      title: clip(action.title, characters),
      subject: clip(action.subject, characters),
      command: cut(action.command),
      diff: cut(action.diff),
      details: cut(action.details),
      partial: true,
    },
    reason: cut(reason),
  };
}

export async function sealPush(cipher: Cipher, push: PushPayload): Promise<Envelope | undefined> {
  const header = { stream: topicOf(push), counter: push.type === 'closed' ? 2 : 1 };
  const excerpts =
    push.type === 'request'
      ? EXCERPT_CHARACTERS.map((characters) => ({ ...push, request: excerptOf(push.request, characters) }))
      : [];

  for (const payload of [push, ...excerpts]) {
    const envelope = await cipher.seal(header, payload);

    if (envelope.data.length <= MAX_PUSHED_LENGTH) {
      return envelope;
    }
  }

  return undefined;
}
