/** Turns what a front end sends into the message that is logged. */
import { concealKeys } from '../agent/secrets/concealment.ts';
import type { Turn } from '../agent/turn.ts';
import type { Prompt } from '../protocol/chat.ts';
import { BananaError } from '../protocol/errors.ts';
import type { UserMessage } from '../protocol/messages.ts';
import type { ChatFeature, Draft } from './feature.ts';

const MAX_MESSAGE_CHARACTERS = 10_000_000;

export function checkLength(text: string): void {
  if (text.trim() === '' || text.length > MAX_MESSAGE_CHARACTERS) {
    throw new BananaError(
      'invalid_input',
      'A message must have some text, and at most 10 million characters.',
    );
  }
}

/** Each feature may revise the draft, in order. */
export async function composeMessage(
  turn: Turn,
  prompt: Prompt,
  features: readonly ChatFeature[],
): Promise<UserMessage> {
  const excerpts = (prompt.excerpts ?? []).map(({ label, text }) => ({
    label,
    part: { type: 'text', text: concealKeys(text, turn.keys) } as const,
  }));
  let draft: Draft = { ...prompt, attachments: excerpts };

  for (const feature of features) {
    draft = (await feature.reviseDraft?.(turn, draft)) ?? draft;
  }

  const { text, images = [] } = draft;
  const attachments = [...draft.attachments, ...images.map((part) => ({ label: 'image', part }))];
  const seen = draft.attachments.flatMap((attachment) => attachment.seen ?? []);

  return {
    role: 'user',
    content: [{ type: 'text', text }, ...attachments.map(({ part }) => part)],
    ...(attachments.length > 0 && { attachments: attachments.map(({ label }) => label) }),
    ...(seen.length > 0 && { seen }),
  };
}
