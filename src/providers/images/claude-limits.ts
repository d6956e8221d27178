/** Holds a request's images to what Claude takes, on any route. The saved chat keeps the originals. */
import type { ImagePart, Message, TextPart } from '../../protocol/messages.ts';
import { abilitiesOf } from '../abilities.ts';
import { holdsImage, type ImageHolder, imagesIn } from '../history.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';

const SMALL_WINDOW = 200_000;
const MAX_IMAGES = { smallWindow: 100, largeWindow: 600 };
/** Of the 32 MB that a request may have, the rest is left for text. */
const MAX_TOTAL_BYTES = 26_000_000;
/** Leaving an image out loses the cache from there on, so this share of a limit is freed at once. */
const FREED_SHARE = 0.2;

const CROWDED_OUT: TextPart = {
  type: 'text',
  text: '[An earlier image was left out: the request had more images than the model takes.]',
};

/** How many of the oldest must go for `sizes` to add up to no more than `limit`. */
function countToDrop(sizes: number[], limit: number): number {
  const step = limit * FREED_SHARE;
  const excess = sizes.reduce((sum, size) => sum + size, 0) - limit;
  let toFree = Math.ceil(excess / step) * step;
  let count = 0;

  for (; toFree > 0 && count < sizes.length; count += 1) {
    toFree -= sizes[count] ?? 0;
  }

  return count;
}

async function withScaledImages(message: ImageHolder): Promise<ImageHolder> {
  const { scaledToFit } = await import('./scale.ts');
  const content: ImageHolder['content'] = [];

  for (const part of message.content) {
    content.push(part.type === 'image' ? await scaledToFit(part) : part);
  }

  return { ...message, content };
}

function withoutFirstImages(message: ImageHolder, count: number): ImageHolder {
  let left = count;

  return {
    ...message,
    content: message.content.map((part) => (part.type === 'image' && left-- > 0 ? CROWDED_OUT : part)),
  };
}

export function withinClaudeImageLimits(provider: Provider, connection: Connection): Provider {
  if (!/claude/i.test(connection.model) && connection.vendor.id !== 'claude') {
    return provider;
  }

  const { contextWindow = SMALL_WINDOW } = abilitiesOf(connection);
  const maxImages = contextWindow > SMALL_WINDOW ? MAX_IMAGES.largeWindow : MAX_IMAGES.smallWindow;
  // An adapter keeps what it made of a message, so the same change must give the same object.
  const scaled = new WeakMap<Message, ImageHolder>();
  const thinned = new WeakMap<Message, { count: number; copy: ImageHolder }>();

  function withoutOldest(messages: Message[], images: ImagePart[]): Message[] {
    let toDrop = Math.max(
      countToDrop(
        images.map(() => 1),
        maxImages,
      ),
      countToDrop(
        images.map(({ base64 }) => base64.length),
        MAX_TOTAL_BYTES,
      ),
    );

    return messages.map((message) => {
      if (toDrop === 0 || !holdsImage(message)) {
        return message;
      }

      const count = Math.min(toDrop, imagesIn(message.content).length);
      const kept = thinned.get(message);
      const copy = kept?.count === count ? kept.copy : withoutFirstImages(message, count);

      thinned.set(message, { count, copy });
      toDrop -= count;

      return copy;
    });
  }

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    for (const message of request.messages.filter(holdsImage)) {
      signal.throwIfAborted();
      scaled.set(message, scaled.get(message) ?? (await withScaledImages(message)));
    }

    const messages = request.messages.map((message) => scaled.get(message) ?? message);
    const images = messages.filter(holdsImage).flatMap(({ content }) => imagesIn(content));

    yield* provider({ ...request, messages: withoutOldest(messages, images) }, signal);
  };
}
