/** The user's messages on their way to the log: a prompt, and what is typed during a turn. */

import { concealKeys } from '../agent/secrets/concealment.ts';
import { record, type Turn, type Watcher } from '../agent/turn.ts';
import type { Prompt } from '../protocol/chat.ts';
import { BananaError, failureOf } from '../protocol/errors.ts';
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
    draft.attachments.push(...((await feature.screenPrompt?.(turn, prompt)) ?? []));
  }

  for (const feature of features) {
    draft = (await feature.reviseDraft?.(turn, draft)) ?? draft;
  }

  const { text, images = [] } = draft;
  const attachments = [...draft.attachments, ...images.map((part) => ({ label: 'image', part }))];
  const seen = draft.attachments.flatMap((attachment) => attachment.seen ?? []);

  return {
    role: 'user',
    content: [{ type: 'text', text }, ...attachments.map(({ part }) => part)],
    ...(prompt.id !== undefined && { id: prompt.id }),
    ...(attachments.length > 0 && { attachments: attachments.map(({ label }) => label) }),
    ...(seen.length > 0 && { seen }),
  };
}

/** Holds what the user types during a turn, until the model's next step. */
export class Steering implements Watcher {
  private readonly waiting: { prompt: Prompt; settle(delivered: boolean): void }[] = [];
  private arrival = new AbortController();

  constructor(private readonly compose: (turn: Turn, prompt: Prompt) => Promise<UserMessage>) {}

  /** Is aborted while a message waits. */
  get signal(): AbortSignal {
    return this.arrival.signal;
  }

  offer(prompt: Prompt): Promise<boolean> {
    this.arrival.abort();

    return new Promise((settle) => this.waiting.push({ prompt, settle }));
  }

  async beforeStep(turn: Turn): Promise<void> {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      // A message that is refused goes back to whoever typed it, and the turn goes on.
      const message = await this.compose(turn, next.prompt).catch((error: unknown) =>
        failureOf(error).code === 'stopped' ? undefined : Promise.reject(error),
      );

      if (message) {
        record(turn, { ...message, steering: true });
      }

      this.waiting.shift();
      next.settle(message !== undefined);
    }

    this.arrival = new AbortController();
  }

  /** The turn is over, so what is left goes back to whoever typed it. */
  giveBack(): void {
    for (const { settle } of this.waiting.splice(0)) {
      settle(false);
    }

    this.arrival = new AbortController();
  }
}
