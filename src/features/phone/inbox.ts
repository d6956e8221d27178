/** The phone's messages to one chat. Each has an id that goes into the log with it, so none is taken twice. */
import { existsSync } from 'node:fs';
import { readEntries } from '../../agent/log/log-file.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Prompt } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { Delivery, Draft } from '../../remote/messages.ts';

const MAX_WAITING = 20;
/** A message must have some text. */
const ONLY_PHOTOS = '(no text)';

export class Inbox {
  private readonly waiting = new Set<string>();
  /** Read from the whole log, so that it holds through a restart, a compaction and a rewind. */
  private logged: Set<string | undefined> | undefined;
  private wasStopped = false;
  /** What waits is then left to the phone, which offers it to the chat's next process. */
  private isLeaving = false;

  constructor(
    private readonly session: ChatContext,
    private readonly client: Client,
    private readonly report: (delivery: Delivery) => void,
  ) {}

  hear(event: EngineEvent): void {
    if (event.type === 'moved') {
      this.close();
    } else if (event.type === 'turn_end') {
      this.wasStopped = event.result.outcome === 'interrupted';
    } else if (event.type === 'message' && event.message.role === 'user' && event.message.id) {
      const messageId = event.message.id;

      this.logged?.add(messageId);
      this.waiting.delete(messageId);
      this.report({ type: 'delivery', messageId, state: 'delivered' });
    }
  }

  close(): void {
    this.isLeaving = true;
  }

  async take(messageId: string, { text, photos }: Draft): Promise<void> {
    const { say } = this.session.configuration;
    const isLogged = this.loggedIds().has(messageId);
    const isNew = !isLogged && !this.waiting.has(messageId);

    this.report({ type: 'delivery', messageId, state: isLogged ? 'delivered' : 'waiting' });

    if (!isNew) {
      return;
    }

    const images = photos.map((photo) => ({ type: 'image', ...photo }) as const);
    const prompt: Prompt = { id: messageId, text: text.trim() ? text : ONLY_PHOTOS, images, literal: true };
    const reason =
      this.waiting.add(messageId).size > MAX_WAITING
        ? say('{0} messages are waiting already.', MAX_WAITING)
        : await this.deliver(prompt).catch(messageOf);

    if (this.waiting.delete(messageId) && !this.isLeaving) {
      this.report({ type: 'delivery', messageId, state: 'refused', reason });
    }
  }

  /** Resolves to why the message is not in the log, in case it is not. */
  private async deliver(prompt: Prompt): Promise<string> {
    const { session, client } = this;
    const stopped = session.configuration.say('The turn was stopped before the model read this.');

    if (!session.isIdle) {
      this.wasStopped = false;

      if ((await client.steer(session.chat.id, prompt)) || this.wasStopped) {
        return stopped;
      }
    }

    const result = await client.send(session.chat.id, prompt);

    return result.outcome === 'failed' ? result.failure.message : stopped;
  }

  private loggedIds(): Set<string | undefined> {
    const { path } = this.session.chat.file;

    if (!this.logged) {
      const ids = new Set<string | undefined>();

      for (const entry of existsSync(path) ? readEntries(path) : []) {
        ids.add(entry.type === 'message' && entry.message.role === 'user' ? entry.message.id : undefined);
      }

      this.logged = ids;
    }

    return this.logged;
  }
}
