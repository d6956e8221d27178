/** An image that a provider refuses would fail every later request of its chat, so it is found and left out. */

import type { Say } from '../i18n/language.ts';
import { BananaError } from '../protocol/errors.ts';
import type { Notice } from '../protocol/events.ts';
import type { AssistantMessage, ImagePart, Message } from '../protocol/messages.ts';
import { holdsImage, type ImageHolder } from '../providers/history.ts';
import type { ModelEvent, ModelRequest, Provider } from '../providers/provider.ts';
import type { Chat } from './log/chat.ts';

/** Each costs a request, though a refused one is not billed. */
const MAX_SINGLE_SUSPECTS = 8;

const ABOUT_IMAGES = /image|picture|\bvision|multi-?modal|media.?type|mime|base64|inline.?data/i;
const ABOUT_SOMETHING_ELSE =
  /\b(tool|function|schema|parameter|temperature|top_[pk]|max_\w*tokens|reasoning|thinking|signature|role)|model's name/i;

const STAND_IN = '[An image was left out: the provider refused it. It may be damaged or too large.]';

type Origin = AssistantMessage['origin'];

interface Image {
  key: string;
  name: string | undefined;
  /** This model has not yet answered a request that held it. */
  isNew: boolean;
}

interface Owner {
  chat: Chat;
  origin: Origin;
  emit(notice: Notice): void;
  say: Say;
}

const digests = new WeakMap<ImagePart, string>();
/** An adapter keeps what it made of a message, so the same omissions must give the same object. */
const copies = new WeakMap<Message, { omitted: string; copy: Message }>();

/** A call that reads the image again gets a new trial, and so does another model. */
function imageKey({ provider, model }: Origin, message: ImageHolder, part: ImagePart): string {
  const { createHash } = process.getBuiltinModule('node:crypto');
  const digest = digests.get(part) ?? createHash('sha256').update(part.base64).digest('base64url');

  digests.set(part, digest);

  return [provider, model, message.role === 'tool' ? message.callId : '', digest].join('/');
}

function imagesOf(messages: readonly Message[], origin: Origin): Image[] {
  const lastReply = messages.findLastIndex(
    (message) => message.role === 'assistant' && message.origin.model === origin.model,
  );

  return messages.flatMap((message, position) =>
    holdsImage(message)
      ? message.content.flatMap((part, index) => {
          const name = message.role === 'tool' ? message.display?.subject : message.attachments?.[index - 1];

          return part.type === 'image'
            ? { key: imageKey(origin, message, part), name, isNew: position > lastReply }
            : [];
        })
      : [],
  );
}

function without(
  messages: readonly Message[],
  origin: Origin,
  keys: ReadonlySet<string>,
): readonly Message[] {
  return messages.map((message) => {
    if (!holdsImage(message)) {
      return message;
    }

    const goes = message.content.map(
      (part) => part.type === 'image' && keys.has(imageKey(origin, message, part)),
    );
    const omitted = goes.join();

    if (goes.includes(true) && copies.get(message)?.omitted !== omitted) {
      const content = message.content.map((part, index) =>
        goes[index] ? { type: 'text' as const, text: STAND_IN } : part,
      );

      copies.set(message, { omitted, copy: { ...message, content } });
    }

    return (goes.includes(true) && copies.get(message)?.copy) || message;
  });
}

/** Many servers do not say what they dislike. Local ones answer 500 to an image that they cannot decode. */
function mayBeAboutImages(error: unknown): error is BananaError {
  if (!(error instanceof BananaError)) {
    return false;
  }

  const { code, message } = error;

  return code === 'rejected'
    ? ABOUT_IMAGES.test(message) || !ABOUT_SOMETHING_ELSE.test(message)
    : code === 'unavailable' && /\bimage\b/i.test(message);
}

/** What to try leaving out, the least first: each new image, all new ones, the old ones, and then all. */
function suspectsAmong(images: Image[]): Image[][] {
  const fresh = images.filter(({ isNew }) => isNew);
  const old = images.filter(({ isNew }) => !isNew);
  const singles = fresh.slice(-MAX_SINGLE_SUSPECTS).map((image) => [image]);
  const groups = [fresh.length > 1 ? fresh : [], old, fresh.length > 0 && old.length > 0 ? images : []];

  return [...singles.reverse(), ...groups.filter((group) => group.length > 0)];
}

function tell({ origin, emit, say }: Owner, images: Image[], cause = ''): void {
  const names = images.map(({ name }) => name ?? say('an image')).join(', ');
  const text = say('{0} refused {1}, so the chat goes on without it.', origin.model, names);

  emit({ type: 'notice', level: 'warning', text: `${text} ${cause}`.trim() });
}

/** An image is blamed only once the same request has been answered without it. Otherwise the first error stands. */
export function withoutRefusedImages(provider: Provider, owner: Owner): Provider {
  const { chat, origin } = owner;

  function requestWithout(request: ModelRequest, suspects: Image[]): ModelRequest {
    const keys = new Set([...chat.refusedImages, ...suspects.map(({ key }) => key)]);

    return keys.size > 0 ? { ...request, messages: without(request.messages, origin, keys) } : request;
  }

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    const isRefused = ({ key }: Image): boolean => chat.refusedImages.has(key);
    const attachedAgain =
      chat.refusedImages.size > 0
        ? imagesOf(request.messages, origin).filter((image) => image.isNew && isRefused(image))
        : [];
    let refusal: BananaError | undefined;
    let untried: Image[][] | undefined;

    if (attachedAgain.length > 0) {
      tell(owner, attachedAgain);
    }

    for (let suspects: Image[] | undefined = []; suspects; suspects = untried.shift()) {
      let isAnswered = false;

      try {
        for await (const event of provider(requestWithout(request, suspects), signal)) {
          if (refusal && !isAnswered && event.type !== 'retry') {
            chat.append({ type: 'images_refused', images: suspects.map(({ key }) => key) });
            tell(owner, suspects, refusal.message);
          }

          isAnswered ||= event.type !== 'retry';

          yield event;
        }

        return;
      } catch (error) {
        if (isAnswered || !mayBeAboutImages(error)) {
          throw error;
        }

        refusal ??= error;
        untried ??= suspectsAmong(imagesOf(request.messages, origin).filter((image) => !isRefused(image)));
      }
    }

    throw refusal;
  };
}
