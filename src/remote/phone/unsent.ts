/** The messages that are typed and not yet in their chat's log. Each is stored, and offered until it is there. */
import { randomIdentifier } from '../crypto.ts';
import { type Delivery, type Draft, draftSchema, MAX_PHOTOS, MAX_TEXT_CHARACTERS } from '../messages.ts';
import { keyOf, type PhoneStorage } from '../phone-storage.ts';

/** An older one may no longer be meant, so it waits for a tap. */
const SENT_UNASKED_MS = 60 * 60_000;

export interface UnsentMessage extends Draft {
  id: string;
  chatId: string;
  at: number;
  /**
   * `unsent`: the computer has not said that it has it. `waiting`: it holds it for the model's next step.
   * `refused`, for `reason`, and `old` are not offered again without `retry`.
   */
  state: 'unsent' | 'waiting' | 'refused' | 'old';
  reason?: string;
}

export class Unsent {
  /** By message, the process that it was last handed to on this connection. */
  private readonly offeredTo = new Map<string, string>();

  private constructor(
    private readonly storage: PhoneStorage,
    private readonly prefix: string,
    public messages: UnsentMessage[],
  ) {}

  static async open(storage: PhoneStorage, pairingId: string): Promise<Unsent> {
    const prefix = `${keyOf('unsent', pairingId)}:`;
    const keys = (await storage.keys()).filter((key) => key.startsWith(prefix));
    const messages = (await Promise.all(keys.map((key) => storage.get(key)))) as UnsentMessage[];

    return new Unsent(
      storage,
      prefix,
      messages.sort((first, second) => first.at - second.at),
    );
  }

  async add(chatId: string, draft: Draft): Promise<void> {
    const { data } = draftSchema.safeParse(draft);

    if (!data || (data.text.trim() === '' && data.photos.length === 0)) {
      throw new Error(
        `A message needs text or a photo, and holds at most ${MAX_TEXT_CHARACTERS} characters and ${MAX_PHOTOS} photos of 1 MB.`,
      );
    }

    const at = Math.max(Date.now(), (this.messages.at(-1)?.at ?? 0) + 1);
    const message: UnsentMessage = { ...data, id: randomIdentifier(), chatId, at, state: 'unsent' };

    await this.storage.set(this.prefix + message.id, message);
    this.messages = [...this.messages, message];
  }

  async remove(id: string): Promise<void> {
    this.messages = this.messages.filter((message) => message.id !== id);
    this.offeredTo.delete(id);
    await this.storage.delete(this.prefix + id);
  }

  retry(id: string): Promise<void> {
    this.offeredTo.delete(id);

    return this.change(id, { state: 'unsent', reason: undefined, at: Date.now() });
  }

  hear(delivery: Delivery): Promise<void> {
    return delivery.state === 'delivered'
      ? this.remove(delivery.messageId)
      : this.change(delivery.messageId, {
          state: delivery.state,
          reason: delivery.state === 'refused' ? delivery.reason : undefined,
        });
  }

  /** What was handed over may have been lost with the connection. */
  forgetOffers(): void {
    this.offeredTo.clear();
  }

  /** The messages to hand over now, oldest first. `originOf` names the process of a chat that is open. */
  takeDue(originOf: (chatId: string) => string | undefined): { message: UnsentMessage; to: string }[] {
    return this.messages.flatMap((message) => {
      const { id, chatId, at, state } = message;
      const to = originOf(chatId);

      if (state === 'refused' || state === 'old' || (to && this.offeredTo.get(id) === to)) {
        return [];
      }

      this.offeredTo.delete(id);

      if (to && Date.now() - at <= SENT_UNASKED_MS) {
        this.offeredTo.set(id, to);

        return { message, to };
      }

      if (to || state === 'waiting') {
        this.change(id, { state: to ? 'old' : 'unsent' }).catch(() => undefined);
      }

      return [];
    });
  }

  private async change(id: string, change: Partial<UnsentMessage>): Promise<void> {
    const old = this.messages.find((message) => message.id === id);

    if (old) {
      const changed = { ...old, ...change };

      this.messages = this.messages.map((message) => (message === old ? changed : message));
      await this.storage.set(this.prefix + id, changed);
    }
  }
}
