/** Adapters leave images out for a model that cannot see. This tells the user so. */
import { notice, type Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature } from '../../engine/feature.ts';
import type { Message } from '../../protocol/messages.ts';

const LOOK_UP_TIMEOUT_MS = 3000;

/** Only what has come since the last reply, so that the cost does not grow with the chat. */
function hasNewImage(messages: readonly Message[]): boolean {
  return messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .some(({ content }) => content.some(({ type }) => type === 'image'));
}

/** No catalogue lists the models on an Ollama server, but the server describes them. */
async function seesImages(
  { models }: Pick<ChatContext, 'models'>,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const { server } = models.current.endpoint;
  const { info, origin } = models.active;

  if (server.vendor.wire !== 'ollama') {
    return info.images;
  }

  const { supportsImages } = await import('../../providers/vendors/models.ts');
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(LOOK_UP_TIMEOUT_MS)]);

  return supportsImages({ ...server, model: origin.model, info }, deadline).catch(() => undefined);
}

export function visionFeature(): Feature {
  return {
    attach: (session: ChatContext): ChatFeature => ({
      async beforeStep({ chat, origin, signal, emit, say }: Turn): Promise<void> {
        if (hasNewImage(chat.history.messages) && (await seesImages(session, signal)) === false) {
          emit(
            notice(
              'warning',
              say('{0} cannot see images. Choose a model that can with /model.', origin.model),
            ),
          );
        }
      },
    }),
  };
}
