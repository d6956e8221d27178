/** One request of a fetch, held to the addresses that it was cleared for, and what its body holds. */
import type { IncomingMessage } from 'node:http';
import { tryOr } from '../../platform/fallback.ts';
import {
  type HttpContext,
  type HttpRequest,
  readBody,
  redirectOf,
  requestPage,
} from '../../platform/http.ts';
import { checkedAddresses, type Resolver } from '../../platform/networks.ts';
import type { ImagePart } from '../../protocol/messages.ts';
import { imageTypeOf, MAX_IMAGE_BYTES, SAMPLE_BYTES } from '../../tools/reading/file-kind.ts';

const MAX_MEGABYTES = 10;

export const LOAD_SECONDS = 30;

const BYTE_ORDER_MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };
const BINARY_TYPE = /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip|gzip|wasm)$/;
const HTML_TYPE = /^(text\/html|application\/xhtml\+xml)$/;
const HTML_START = /^\s*<(!doctype html|html)/i;
const DECLARED_CHARSET = /<(?:meta|\?xml)[^>]{1,200}?(?:charset|encoding)\s*=\s*["']?([\w-]+)/i;

export interface FetchRoute extends HttpContext {
  resolve: Resolver;
  /** The host was approved by its name, so its addresses must be on the network that the name suggests. */
  restsOnName: boolean;
}

export interface Download {
  url: URL;
  response: IncomingMessage;
  /** Empty for a redirect. */
  body: Buffer;
  redirect?: URL;
}

export async function download(request: HttpRequest, route: FetchRoute): Promise<Download> {
  const { url } = request;
  const addresses = route.restsOnName ? await checkedAddresses(url, route.env, route.resolve) : undefined;
  const response = await requestPage({ ...request, addresses }, route);

  try {
    const redirect = redirectOf(response, url);

    return {
      url,
      response,
      redirect,
      body: redirect ? Buffer.alloc(0) : await readBody(response, url, MAX_MEGABYTES),
    };
  } finally {
    response.destroy();
  }
}

type Content = ImagePart | { type: 'html' | 'text'; text: string };

/** In the order of the HTML standard: byte order mark, header, then what the document declares. */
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
  const charset = charsetOf(body, contentType, isHtml || type.endsWith('xml') ? start : '');
  // Browsers too pass over the name of a charset that they do not know.
  const decoder = tryOr(() => new TextDecoder(charset), undefined);
  // Node 20 reads windows-1252 as Latin-1, losing quotes and the euro sign, unless it is streaming.
  const text = decoder?.decode(body, { stream: true }) ?? body.toString();

  if (BINARY_TYPE.test(type) || start.startsWith('%PDF-') || text.slice(0, SAMPLE_BYTES).includes('\0')) {
    throw new Error(
      `${url.host} sent a binary file (${type || 'no type'}, ${body.length} bytes), which cannot be shown. If it is needed, download it with execute_command.`,
    );
  }

  return { type: isHtml ? 'html' : 'text', text };
}
