/** The client of an OpenAI-compatible Stable Diffusion server. */

import type { IncomingMessage } from 'node:http';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import * as z from 'zod/mini';
import { tryJson } from '../../platform/fallback.ts';
import {
  chunksOf,
  type HttpContext,
  isHttp,
  isSuccess,
  readBody,
  requestPage,
  statusOf,
  withTimeLimit,
} from '../../platform/http.ts';
import { networkOf } from '../../platform/networks.ts';
import { oneLine } from '../../platform/one-line.ts';
import { isRecord } from '../../platform/records.ts';
import { BananaError } from '../../protocol/errors.ts';

const MAX_IMAGE_MEGABYTES = 32;
const MAX_REPLY_MEGABYTES = 200;
const MAX_STREAM_MEGABYTES = 500;
const LISTING_SECONDS = 10;
const MAX_NOTE_MEGABYTES = 1;

const modelsSchema = z.object({ data: z.array(z.object({ id: z.string() })) });
const entrySchema = z.object({ url: z.nullish(z.string()), b64_json: z.nullish(z.string()) });
const resultSchema = z.object({
  created: z.nullish(z.number()),
  data: z.array(entrySchema).check(z.minLength(1)),
});

export type ServerResult = z.infer<typeof resultSchema>;

export interface ImageServer extends HttpContext {
  /** From `rootOf`. */
  root: URL;
}

/** Ends in a slash. Users type the bare host, the versioned root or the whole endpoint. */
export function rootOf(baseUrl: string): URL | undefined {
  const written = baseUrl.trim();
  const root = URL.parse(written.includes('://') ? written : `http://${written}`);

  if (!isHttp(root)) {
    return undefined;
  }

  root.pathname = `${root.pathname.replace(/(\/v1(\/images\/generations)?)?\/*$/, '')}/`;

  return root;
}

function parseReply<Reply>(schema: z.ZodMiniType<Reply>, text: string, expected: string): Reply {
  const { data } = schema.safeParse(tryJson(text));

  if (!data) {
    throw new BananaError('unavailable', `The image server's answer holds no ${expected}.`);
  }

  return data;
}

async function open(url: URL, server: ImageServer, body?: object): Promise<IncomingMessage> {
  const posting = body && {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
  const response = await requestPage({ url, ...posting }, server);

  if (!isSuccess(response)) {
    const complaint = await readBody(response, url, MAX_NOTE_MEGABYTES).catch(() => '');

    throw new Error(`The image server answered ${statusOf(response)}: ${oneLine(complaint.toString())}`);
  }

  return response;
}

export async function listModels(server: ImageServer): Promise<string[]> {
  const url = new URL('v1/models', server.root);
  const body = await withTimeLimit('The image server', LISTING_SECONDS, server.signal, async (signal) =>
    readBody(await open(url, { ...server, signal }), url, MAX_NOTE_MEGABYTES),
  );

  return parseReply(modelsSchema, body.toString(), 'list of models').data.map(({ id }) => id);
}

export async function generate(server: ImageServer, order: object): Promise<ServerResult> {
  const url = new URL('v1/images/generations', server.root);
  const body = await readBody(await open(url, server, order), url, MAX_REPLY_MEGABYTES);

  return parseReply(resultSchema, body.toString(), 'image');
}

export async function generateWithProgress(
  server: ImageServer,
  order: object,
  onProgress: (phase: 'start' | 'progress', fields: Record<string, unknown>) => void,
): Promise<ServerResult> {
  const url = new URL('v1/images/generations/stream', server.root);
  const decoder = new TextDecoder();
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });

  for await (const chunk of chunksOf(await open(url, server, order), url, MAX_STREAM_MEGABYTES)) {
    parser.feed(decoder.decode(chunk, { stream: true }));

    for (const { event, data } of events.splice(0)) {
      if (event === 'result') {
        return parseReply(resultSchema, data, 'image');
      }

      const fields = tryJson(data);

      if (event === 'error') {
        throw new Error(
          `The image server failed: ${oneLine(`${(isRecord(fields) && fields.message) || data}`)}`,
        );
      }

      if ((event === 'start' || event === 'progress') && isRecord(fields)) {
        onProgress(event, fields);
      }
    }
  }

  throw new Error("The image server's stream ended without a result.");
}

/** The user chose this server, and has approved no other that it may name. */
function ownUrl(written: string, root: URL): URL {
  const url = URL.parse(written, root.href);

  // A server that listens on 0.0.0.0 or localhost names that, whatever its clients call it.
  if (
    isHttp(url) &&
    (url.origin === root.origin || (networkOf(url) === 'loopback' && url.port === root.port))
  ) {
    return Object.assign(new URL(root), { pathname: url.pathname, search: url.search });
  }

  throw new Error(
    `The image server put the image at ${oneLine(written)}, which is not on that server, so it was not fetched. Call again with response_format b64_json.`,
  );
}

export async function retrieve(
  server: ImageServer,
  entry: z.infer<typeof entrySchema>,
): Promise<{ bytes: Buffer; url: string | null }> {
  const base64 = entry.b64_json || /^data:[^,]*;base64,(.*)/s.exec(entry.url ?? '')?.[1];

  if (base64) {
    const bytes = Buffer.from(base64, 'base64');

    if (bytes.length > MAX_IMAGE_MEGABYTES * 1_000_000) {
      throw new Error(`The image is over the limit of ${MAX_IMAGE_MEGABYTES} MB. Ask for a smaller size.`);
    }

    return { bytes, url: null };
  }

  if (!entry.url) {
    throw new Error("The image server's answer has neither a url nor b64_json.");
  }

  const url = ownUrl(entry.url, server.root);
  const bytes = await readBody(await open(url, server), url, MAX_IMAGE_MEGABYTES);

  return { bytes, url: url.origin + url.pathname + url.search };
}
