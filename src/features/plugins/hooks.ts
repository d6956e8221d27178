/** `onBeforeMessage` and `onAfterMessage`. A hook that fails leaves the message as it was. */

import type { Turn } from '../../agent/turn.ts';
import type { Draft } from '../../engine/feature.ts';
import { type AssistantMessage, callsOf, textOf } from '../../protocol/messages.ts';
import type { PluginMessage } from './api.ts';
import type { PluginHost } from './host.ts';
import { readPluginMessage, toImagePart, toPluginImage } from './messages.ts';
import type { LoadedPlugin } from './registry.ts';

const TIME_LIMIT_MS = 60_000;

/** The label of an image that came from no file. */
const PLAIN_IMAGE = 'image';

function attempt<Result>(
  host: PluginHost,
  plugin: LoadedPlugin,
  { ask, emit, signal }: Turn,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  return host
    .call(plugin, { ask, emit, signal, timeLimitMs: TIME_LIMIT_MS }, work)
    .catch((error: unknown) => {
      if (!signal.aborted) {
        host.warn(plugin, error);
      }

      return undefined;
    });
}

async function reviseMessage(
  host: PluginHost,
  plugins: readonly LoadedPlugin[],
  turn: Turn,
  original: PluginMessage,
): Promise<PluginMessage> {
  let message = original;

  for (const plugin of plugins) {
    for (const hook of plugin.messageHooks) {
      const revised = await attempt(host, plugin, turn, async () => {
        // A hook may change its argument rather than return another.
        const given = structuredClone(message);
        const returned = await hook(given, host.config(turn.origin));
        const { text = given.text, images = given.images } = readPluginMessage(returned ?? given);

        if (text.trim() === '') {
          throw new Error('It left the message with no text.');
        }

        return { text, images };
      });

      message = revised ?? message;
    }
  }

  return message;
}

/** The reply has streamed already, so the user is shown what has become of it. */
function showReplacement({ emit, say }: Turn, streamed: string, text: string): void {
  if (text.startsWith(streamed)) {
    emit({ type: 'text_delta', text: text.slice(streamed.length) });

    return;
  }

  emit({ type: 'text_delta', text: `\n\n${say('[A plugin replaced this reply with:]')}\n\n` });
  emit({ type: 'step_start' });
  emit({ type: 'text_delta', text });
}

export async function reviseReply(
  host: PluginHost,
  plugins: readonly LoadedPlugin[],
  turn: Turn,
  reply: AssistantMessage,
): Promise<AssistantMessage> {
  const original = textOf(reply);
  let text = original;

  for (const plugin of callsOf(reply).length > 0 ? [] : plugins) {
    for (const hook of plugin.replyHooks) {
      const returned = await attempt(host, plugin, turn, async () => hook(text, host.config(turn.origin)));

      text = typeof returned === 'string' && returned.trim() !== '' ? returned : text;
    }
  }

  if (text === original) {
    return reply;
  }

  showReplacement(turn, original, text);

  // Signed reasoning vouches for the text that came with it, so it cannot go back beside another.
  return { ...reply, content: [{ type: 'text', text }] };
}

/** A plugin sees pasted and mentioned images as one list. */
export async function reviseDraft(
  host: PluginHost,
  plugins: LoadedPlugin[],
  turn: Turn,
  draft: Draft,
): Promise<Draft> {
  if (plugins.every(({ messageHooks }) => messageHooks.length === 0)) {
    return draft;
  }

  const mentioned = draft.attachments.flatMap(({ label, part }) =>
    part.type === 'image' ? { ...toPluginImage(part), path: label } : [],
  );
  const { text, images } = await reviseMessage(host, plugins, turn, {
    text: draft.text,
    images: [...mentioned, ...(draft.images ?? []).map(toPluginImage)],
  });
  const attachments = [
    ...draft.attachments.filter(({ part }) => part.type !== 'image'),
    ...images.map((image) => ({ label: image.path ?? PLAIN_IMAGE, part: toImagePart(image) })),
  ];

  return { ...draft, text, images: [], attachments };
}
