/** A message too large for one envelope goes in parts, in order. */
import * as z from 'zod/mini';
import { tryJson } from '../platform/fallback.ts';

/** Once escaped, encoded and sealed, a part is within `MAX_SEALED_LENGTH` whatever it holds. */
const PART_CHARACTERS = 80_000;
const MAX_PARTS = 100;
const MAX_SENDERS = 8;

const partSchema = z.object({ type: z.literal('part'), index: z.int(), count: z.int(), text: z.string() });

export function partsOf(message: object): object[] {
  const json = JSON.stringify(message);
  const count = Math.ceil(json.length / PART_CHARACTERS);

  return count === 1
    ? [message]
    : Array.from({ length: count }, (_, index) => ({
        type: 'part',
        index,
        count,
        text: json.slice(index * PART_CHARACTERS, (index + 1) * PART_CHARACTERS),
      }));
}

export class Joiner {
  private readonly begun = new Map<string, { texts: string[]; counter: number }>();

  /** The whole message, or undefined while parts are to come. One that lacks a part is dropped. */
  take({ stream, counter, payload }: { stream: string; counter: number; payload: unknown }): unknown {
    const part = partSchema.safeParse(payload).data;

    if (!part) {
      return payload;
    }

    const last = this.begun.get(stream);
    const texts = part.index > 0 && last?.counter === counter - 1 ? last.texts : [];

    this.begun.delete(stream);

    if (texts.length !== part.index || part.count > MAX_PARTS) {
      return undefined;
    }

    if (texts.push(part.text) >= part.count) {
      return tryJson(texts.join(''));
    }

    this.begun.set(stream, { texts, counter });

    for (const oldest of [...this.begun.keys()].slice(0, -MAX_SENDERS)) {
      this.begun.delete(oldest);
    }

    return undefined;
  }
}
