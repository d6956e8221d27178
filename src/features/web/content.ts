/** What a downloaded body is, and its text. */
import type { ImagePart } from '../../protocol/messages.ts';
import { imageTypeOf, MAX_IMAGE_BYTES, SAMPLE_BYTES } from '../../tools/reading/file-kind.ts';
import type { Download } from './download.ts';

const BYTE_ORDER_MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };
const BINARY_TYPE = /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip|gzip|wasm)$/;
const HTML_TYPE = /^(text\/html|application\/xhtml\+xml)$/;
const HTML_START = /^\s*<(!doctype html|html)/i;
const DECLARED_CHARSET = /<(?:meta|\?xml)[^>]{1,200}?(?:charset|encoding)\s*=\s*["']?([\w-]+)/i;

export type Content = ImagePart | { type: 'html' | 'text'; text: string };

/** In the order of the HTML standard: byte order mark, header, then the document's own word. */
function charsetOf(body: Buffer, contentType: string, markup: string): string {
  const start = body.toString('hex', 0, 3);
  const mark = Object.entries(BYTE_ORDER_MARKS).find(([bytes]) => start.startsWith(bytes))?.[1];

  return (
    mark ??
    /charset\s*=\s*["']?([\w-]+)/i.exec(contentType)?.[1] ??
    DECLARED_CHARSET.exec(markup)?.[1] ??
    'utf-8'
  );
}

function decode(body: Buffer, charset: string): string {
  try {
    // Node 20 reads windows-1252 as Latin-1, losing quotes and the euro sign, unless it is streaming.
    return new TextDecoder(charset).decode(body, { stream: true });
  } catch {
    // Browsers too pass over the name of a charset that they do not know.
    return body.toString();
  }
}

/** Throws for what a model cannot be shown. */
export function contentOf({ url, response, body }: Download): Content {
  const contentType = response.headers['content-type'] ?? '';
  const type = contentType.replace(/;.*/, '').trim().toLowerCase();
  const mimeType = imageTypeOf(body);

  if (mimeType && body.length > MAX_IMAGE_BYTES) {
    throw new Error(`This is an image of ${body.length} bytes, over the limit of ${MAX_IMAGE_BYTES}.`);
  }

  if (mimeType) {
    return { type: 'image', mimeType, base64: body.toString('base64') };
  }

  const start = body.toString('latin1', 0, SAMPLE_BYTES);
  const isHtml = type ? HTML_TYPE.test(type) : HTML_START.test(start);
  const text = decode(body, charsetOf(body, contentType, isHtml || type.endsWith('xml') ? start : ''));

  if (BINARY_TYPE.test(type) || start.startsWith('%PDF-') || text.slice(0, SAMPLE_BYTES).includes('\0')) {
    throw new Error(
      `${url.host} sent a binary file (${type || 'no type'}, ${body.length} bytes), which cannot be shown. If it is needed, download it with execute_command.`,
    );
  }

  return { type: isHtml ? 'html' : 'text', text };
}
