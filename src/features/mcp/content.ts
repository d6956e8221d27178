import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { tryJson } from '../../platform/fallback.ts';
import { isRecord } from '../../platform/records.ts';
import type { ImagePart } from '../../protocol/messages.ts';
import { imageTypeOf } from '../../tools/reading/file-kind.ts';

/** As much as every provider takes, in base64. */
const MAX_IMAGE_CHARACTERS = 5_000_000;
const MAX_IMAGES = 8;

/** The bytes decide the type: a provider refuses a mislabelled image, and then every later request too. */
function binaryPart(base64: string, label = 'unknown type'): string | ImagePart {
  const bytes = Buffer.from(base64, 'base64');
  const mimeType = imageTypeOf(bytes);

  return mimeType && base64.length <= MAX_IMAGE_CHARACTERS
    ? { type: 'image', mimeType, base64: bytes.toString('base64') }
    : `[Left out: ${bytes.length} bytes of ${label}.]`;
}

function partOf(block: ContentBlock): string | ImagePart {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return binaryPart(block.data, block.mimeType);
    case 'resource_link':
      return `[Resource ${block.name}: ${block.uri}]`;
    case 'resource':
      return 'text' in block.resource
        ? block.resource.text
        : binaryPart(block.resource.blob, block.resource.mimeType);
  }
}

/** The text parts joined by newlines, and the images. What a model cannot take is named in the text. */
export function readContent(blocks: readonly ContentBlock[]): { text: string; images: ImagePart[] } {
  const parts = blocks.map(partOf);
  const images = parts.filter((part) => typeof part !== 'string');
  const lines = parts.filter((part) => typeof part === 'string');

  if (images.length > MAX_IMAGES) {
    lines.push(`[Left out: all but the first ${MAX_IMAGES} of ${images.length} images.]`);
  }

  return { text: lines.join('\n'), images: images.slice(0, MAX_IMAGES) };
}

/** Servers are asked to repeat their data as JSON text. Some SDKs wrap a plain value as `{result}`. */
function repeats(texts: readonly string[], data: unknown): boolean {
  const values = texts.map(tryJson);
  const candidates = [...texts, ...values, texts, values];
  const members = isRecord(data) ? Object.entries(data) : [];
  const [name, wrapped] = members.length === 1 ? (members[0] ?? []) : [];
  const isWrapper = name === 'result' || (name === 'content' && typeof wrapped === 'string');

  return (
    texts.some((text) => text.includes(JSON.stringify(data))) ||
    values.some((value) => isDeepStrictEqual(value, data)) ||
    (isWrapper && candidates.some((candidate) => isDeepStrictEqual(candidate, wrapped)))
  );
}

/** A tool's content, followed by its structured data unless the text holds that already. */
export function readResult({ content, structuredContent }: CallToolResult): ReturnType<typeof readContent> {
  const texts = content.flatMap((block) => (block.type === 'text' ? block.text : []));
  const isNew = structuredContent !== undefined && !repeats(texts, structuredContent);

  return readContent(
    isNew ? [...content, { type: 'text', text: JSON.stringify(structuredContent) }] : content,
  );
}
