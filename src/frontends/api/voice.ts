/** `POST /api/voice`: speech in, one turn, the reply out. */

import { HTTPException } from 'hono/http-exception';
import type { Speech } from '../../protocol/client/requests.ts';
import { documentedCode, failureOf } from '../../protocol/errors.ts';
import { requestUntil, untilStopped } from '../stopping.ts';
import type { Hub } from './hub.ts';
import type { HttpReply } from './replies.ts';
import { usageOf } from './shapes.ts';

interface Upload extends Speech {
  text?: string;
  sessionId?: string;
}

function refusal(message: string): HTTPException {
  return new HTTPException(400, { message });
}

/** A fault in what the caller gave is theirs to mend. */
function asBadRequest(error: unknown): never {
  const { code, message } = failureOf(error);

  throw documentedCode(code) === 'config' ? refusal(message) : error;
}

/** For audio with no file name. Tools such as curl send a type that says nothing, so the bytes count too. */
function nameFor(type: string, bytes: Buffer): string {
  const start = bytes.toString('latin1', 0, 12);

  if (/^audio\/(x-|vnd\.)?wave?\b/i.test(type) || /^RIFF.{4}WAVE/s.test(start)) {
    return 'audio.wav';
  }

  return /^audio\/(mpeg|mp3)\b/i.test(type) || /^(ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb])/.test(start)
    ? 'audio.mp3'
    : 'The audio';
}

/** Hono's own limit needs the global `Request` replaced. A body that is too long is left unread, not cancelled. */
async function readBody({ body, headers }: Request, maxBytes: number): Promise<Blob> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;

  function check(bytes: number): void {
    if (bytes > maxBytes) {
      throw new HTTPException(413, { message: 'The audio is over the limit of 25 MB.' });
    }
  }

  check(Number(headers.get('content-length')));

  for await (const part of body?.values({ preventCancel: true }) ?? []) {
    size += part.length;
    check(size);
    parts.push(part);
  }

  return new Blob(parts);
}

async function readForm(body: Blob, type: string): Promise<FormData | undefined> {
  if (!/^multipart\/form-data/i.test(type)) {
    return undefined;
  }

  return new Response(body, { headers: { 'content-type': type } }).formData().catch(() => {
    throw refusal('The body is not well-formed multipart/form-data.');
  });
}

async function readUpload(request: Request, maxBytes: number): Promise<Upload> {
  const { headers } = request;
  const type = headers.get('content-type') ?? '';
  const body = await readBody(request, maxBytes);
  const form = await readForm(body, type);
  const file = form ? form.get('file') : body;

  function field(name: string): string | undefined {
    const value = form?.get(name) ?? new URL(request.url).searchParams.get(name);

    return (typeof value === 'string' && value.trim()) || undefined;
  }

  if (!file || typeof file === 'string' || (!form && file.size === 0)) {
    throw refusal(
      'There is no audio. Send a .wav or .mp3 file as the multipart field "file", or as the body.',
    );
  }

  const bytes = Buffer.from(await file.arrayBuffer());
  const name = 'name' in file && typeof file.name === 'string' ? file.name : '';

  return {
    name: name.includes('.') ? name : nameFor(form ? file.type : type, bytes),
    base64: bytes.toString('base64'),
    apiKey: headers.get('x-groq-api-key')?.trim() || undefined,
    model: field('model'),
    text: field('text'),
    sessionId: field('sessionId'),
  };
}

/** No client can answer a ticket here, so whatever needs approval is denied. */
export async function answerVoice(request: Request, hub: Hub): Promise<HttpReply<'voice'>> {
  const { signal } = request;
  const { text, sessionId, ...speech } = await readUpload(request, hub.limits.bodyBytes);
  const session = hub.openSession({}, await hub.forHttp.currentSetup());

  try {
    const client = await session.client();

    if (sessionId !== undefined) {
      await hub.free(sessionId);
      await session.load(sessionId).catch(asBadRequest);
    }

    const transcript = await requestUntil(client, 'voice.transcribe', speech, signal).catch(asBadRequest);
    const { chatId } = await session.openChat();
    const prompt = text === undefined ? transcript : `${text}\n\n${transcript}`;
    const result = await untilStopped(client, chatId, signal, () => client.send(chatId, prompt));

    if (result?.outcome !== 'done') {
      throw new Error(result?.outcome === 'failed' ? result.failure.message : 'The turn was stopped.');
    }

    const usage = usageOf((await client.status(chatId)).spending);

    return { type: 'voice_done', transcript, finalResponse: result.text, usage, sessionId: chatId };
  } finally {
    await session.close();
  }
}
