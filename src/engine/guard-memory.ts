/** Tells Guard's model what the user asked for, and spares it a question that it has answered. */
import type { Chat } from '../agent/log/chat.ts';
import { shorten } from '../agent/log/excerpt.ts';
import { startsTurn } from '../agent/log/history.ts';
import { consultGuard, type GuardOpinion, type GuardRequest } from '../permissions/guard.ts';
import { typedTextOf } from '../protocol/messages.ts';

/** More than one, since the latest may be only "yes, go on". */
const MAX_MESSAGES = 3;
const MAX_MESSAGE_TOKENS = 500;

interface Remembered {
  opinion: GuardOpinion;
  /** What the user had said by then. */
  said: string;
}

const memories = new WeakMap<Chat, Map<string, Remembered>>();

/** Without attached files, notes or anything that a model wrote. */
function latestWordsIn({ history: { prompts, messages } }: Chat): string[] {
  const steering = messages
    .slice(messages.findLastIndex(startsTurn) + 1)
    .filter((message) => message.role === 'user')
    .filter((message) => message.steering)
    .slice(1 - MAX_MESSAGES);

  return [...prompts.slice(steering.length - MAX_MESSAGES), ...steering].map((message) =>
    shorten(typedTextOf(message), MAX_MESSAGE_TOKENS),
  );
}

/**
 * `userChat` is the user's own, also for a sub-agent, whose prompt a model wrote. A yes to routine work holds while
 * that chat is open, and any other answer until the user says more.
 */
export async function askGuardOnce(
  userChat: Chat,
  request: GuardRequest,
  consultation: Omit<Parameters<typeof consultGuard>[1], 'userMessages'>,
): Promise<GuardOpinion> {
  const memory = memories.get(userChat) ?? new Map<string, Remembered>();
  const userMessages = latestWordsIn(userChat);
  const said = JSON.stringify(userMessages);
  const key = JSON.stringify([consultation.workspace, request]);
  const known = memory.get(key);

  memories.set(userChat, memory);

  if (known && (known.said === said || (known.opinion.safe && !known.opinion.onRequest))) {
    return known.opinion;
  }

  const opinion = await consultGuard(request, { ...consultation, userMessages });

  // What typed keys do depends on the state of the program that reads them.
  if (!opinion.hasFailed && !('typedInput' in request)) {
    memory.set(key, { opinion, said });
  }

  return opinion;
}
