/** Turns speech into text, through a server that has OpenAI's transcription endpoint. */
import { extname } from 'node:path';
import * as z from 'zod/mini';
import { BananaError, failureOf } from '../../protocol/errors.ts';
import type { Vendor } from '../../providers/provider.ts';
import { Transport } from '../../providers/transport.ts';
import { isGroq, type SpeechServer } from './speech-server.ts';

const MAX_MEGABYTES = 25;
const SILENCE_MS = 10 * 60_000;
const MEDIA_TYPES = new Map([
  ['.wav', 'audio/wav'],
  ['.mp3', 'audio/mpeg'],
]);

/** An address that names the endpoint itself. `/inference` is whisper.cpp's. */
const WHOLE_ENDPOINT = /\/(audio\/transcriptions|inference)\/?$/;
/** What whisper.cpp writes for silence. */
const NO_SPEECH = '[BLANK_AUDIO]';

/** whisper.cpp reports a failure with status 200. */
const replySchema = z.union([z.object({ text: z.string() }), z.object({ error: z.string() })]);

export interface Audio {
  /** Its ending tells the format. */
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

/** Throws unless audio of this name and size can be sent. */
export function checkAudio(name: string, size: number): void {
  if (!MEDIA_TYPES.has(extname(name).toLowerCase())) {
    throw new BananaError('invalid_input', `${name} is not a .wav or .mp3 file. Convert it to one of those.`);
  }

  if (size === 0) {
    throw new BananaError('invalid_input', `${name} is empty.`);
  }

  if (size > MAX_MEGABYTES * 1024 * 1024) {
    throw new BananaError(
      'too_large',
      `${name} is over the limit of ${MAX_MEGABYTES} MB. Shorten it, or compress it.`,
    );
  }
}

function transportTo({ baseUrl, apiKey, env }: SpeechServer, lifetime: AbortSignal): Transport {
  const vendor: Vendor = {
    id: 'voice',
    name: isGroq(baseUrl) ? 'Groq' : 'Whisper server',
    wire: 'chat-completions',
    needsKey: false,
    isLocal: !isGroq(baseUrl),
    models: [],
  };

  return new Transport({
    vendor,
    baseUrl,
    apiKey,
    silenceTimeoutMs: SILENCE_MS,
    providerHost: { env, home: '', dataDirectory: '', lifetime },
  });
}

async function multipart({ name, bytes }: Audio, model: string): Promise<{ body: Buffer; type: string }> {
  const ending = extname(name).toLowerCase();
  const form = new FormData();

  form.set('file', new Blob([bytes], { type: MEDIA_TYPES.get(ending) }), `audio${ending}`);
  form.set('model', model);
  form.set('response_format', 'json');

  const encoded = new Response(form);

  return { type: encoded.headers.get('content-type') ?? '', body: Buffer.from(await encoded.arrayBuffer()) };
}

/** Rejects with a `BananaError`, whose code is `config` where the audio or the settings are at fault. */
export async function transcribe(service: SpeechServer, audio: Audio, signal: AbortSignal): Promise<string> {
  checkAudio(audio.name, audio.bytes.length);

  if (isGroq(service.baseUrl) && !service.apiKey) {
    throw new BananaError('no_key', 'Groq needs a key. Run /voice setup, or set GROQ_API_KEY.');
  }

  const transport = transportTo(service, signal);
  const { pathname } = new URL(service.baseUrl);
  const { body, type } = await multipart(audio, service.model);
  const path = WHOLE_ENDPOINT.test(pathname) ? pathname.replace(/\/$/, '') : 'audio/transcriptions';
  const answer = await transport
    .lookUp({ path, body, headers: { 'content-type': type } }, signal, (reply) => replySchema.parse(reply))
    .catch((error: unknown) => {
      const { code, message } = failureOf(error);
      const cause = code === 'context_overflow' ? 'the server takes no file this large.' : message;

      signal.throwIfAborted();

      throw new BananaError(code, `Transcription failed: ${cause}`);
    });

  if ('error' in answer) {
    throw new BananaError(
      'rejected',
      `Transcription failed: ${transport.address.quote(answer.error)}. Check that the audio plays.`,
    );
  }

  const text = answer.text.replaceAll(NO_SPEECH, '').replace(/\s+/g, ' ').trim();

  if (text === '') {
    throw new BananaError(
      'rejected',
      'No speech was heard. Check the microphone or the file, and try again.',
    );
  }

  return text;
}
