import type { Turn } from '../../agent/turn.ts';
import type { Draft } from '../../engine/feature.ts';
import { reviseMessage } from './hooks.ts';
import type { PluginHost } from './host.ts';
import { toImagePart, toPluginImage } from './messages.ts';
import type { LoadedPlugin } from './registry.ts';

/** The label of an image that came from no file. */
const PLAIN_IMAGE = 'image';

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
