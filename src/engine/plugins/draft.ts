import type { Turn } from '../../agent/turn.ts';
import { reviseMessage } from '../../extensions/plugins/hooks.ts';
import type { PluginHost } from '../../extensions/plugins/host.ts';
import { toImagePart, toPluginImage } from '../../extensions/plugins/messages.ts';
import type { LoadedPlugin } from '../../extensions/plugins/registry.ts';
import type { Draft } from '../features/feature.ts';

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
