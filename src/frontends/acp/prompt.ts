/** Turns the blocks of an editor's prompt into one for the engine. */
import { fileURLToPath } from 'node:url';
import type { ContentBlock, ResourceLink } from '@agentclientprotocol/sdk';
import type { Prompt } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { mentionOf } from '../../protocol/mentions.ts';
import type { ImagePart } from '../../protocol/messages.ts';

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
const LINE_FRAGMENT = /^#L(\d+)(?:[:-]L?(\d+))?$/;

/** An image that providers refuse would stay in the chat, and fail every later turn too. */
function imageOf(mimeType: string | null | undefined, base64: string): ImagePart {
  if (!mimeType || !IMAGE_TYPES.includes(mimeType)) {
    throw new BananaError(
      'unsupported',
      `Cannot attach ${mimeType ?? 'binary'} data. Attach text, or a PNG, JPEG, GIF or WebP image.`,
    );
  }

  if (base64 === '' || /[^\w+/=]/.test(base64)) {
    throw new BananaError('invalid_input', 'The data of an image must be base64, and nothing else.');
  }

  return { type: 'image', mimeType, base64 };
}

/** The path with any lines, as in `/src/a.ts:3-9`. Undefined for what is no file of this machine. */
function placeOf(uri: string): string | undefined {
  try {
    const [, first, last = first] = LINE_FRAGMENT.exec(new URL(uri).hash) ?? [];

    return fileURLToPath(uri) + (first ? `:${first}-${last}` : '');
  } catch {
    return undefined;
  }
}

/** A file is mentioned as the user would have typed it, so that the same rules and limits apply. */
function wordsOfLink({ uri, name }: ResourceLink): string {
  const place = placeOf(uri);

  return place === undefined ? `[${name}](${uri})` : mentionOf(place);
}

export function promptOf(blocks: readonly ContentBlock[]): Prompt {
  const images: ImagePart[] = [];
  const excerpts: NonNullable<Prompt['excerpts']> = [];

  function wordsOf(block: ContentBlock): string {
    switch (block.type) {
      case 'text':
        return block.text;
      case 'resource_link':
        return wordsOfLink(block);
      case 'image':
        images.push(imageOf(block.mimeType, block.data));

        return '';
      case 'audio':
        throw new BananaError('unsupported', 'Cannot attach audio. Send its words as text.');
      case 'resource': {
        const { resource } = block;
        const label = placeOf(resource.uri) ?? resource.uri;

        if ('text' in resource) {
          excerpts.push({ label, text: `<file path=${JSON.stringify(label)}>\n${resource.text}\n</file>` });
        } else {
          images.push(imageOf(resource.mimeType, resource.blob));
        }

        return label;
      }
    }
  }

  const text = blocks
    .map(wordsOf)
    .reduce((sum, words) => sum + (/\S/.test(sum.slice(-1)) && /^\S/.test(words) ? ' ' : '') + words, '');

  return { text: text.trim() === '' && images.length > 0 ? 'See the image.' : text, images, excerpts };
}
