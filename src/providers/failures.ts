/** Sorts what a server says went wrong into failures that the user can act on. */
import type { IncomingHttpHeaders } from 'node:http';
import { BananaError } from '../protocol/errors.ts';
import type { Address } from './address.ts';
import {
  BAD_KEY,
  GARBLED_CALL,
  meansOverflow,
  meansUnknownModel,
  QUOTA,
  RATE_LIMIT,
  SET_UP_FAULT,
  statusNamedBy,
} from './error-meaning.ts';
import { MAX_GARBLED_RETRIES, TransientError } from './retries.ts';

/** The provider has no such model, or no longer has it. */
export class UnknownModelError extends BananaError {
  constructor(message: string) {
    super('rejected', message);
  }
}

/** Where the user sets the size of the context window. */
const WINDOW_SETTINGS = new Map([
  ['ollama', 'providers.ollama.contextWindow in the settings'],
  ['lmstudio', 'Context Length, when loading the model in LM Studio'],
  ['llamacpp', '--ctx-size'],
  ['llm-server', '--ctx-size for llama.cpp, --max-model-len for vLLM'],
]);

export const CODEX_LOGIN = 'npx -y @openai/codex login';

interface ErrorBody {
  message: string;
  code?: unknown;
  status?: number;
  /** When a spent quota comes back, in seconds since the epoch. */
  resetsAt?: unknown;
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

/** Reads `{error: {message}}`, `{error: "text"}`, `{message}` and `{detail}`, or else keeps the text. */
function parseErrorBody(body: string): ErrorBody {
  if (body.trimStart().startsWith('<')) {
    return { message: /<title>([^<]*)/i.exec(body)?.[1] ?? 'a web page' };
  }

  try {
    // Gemini's compatible endpoint wraps its errors in an array.
    const [parsed] = [JSON.parse(body)].flat();
    const error = parsed.error ?? parsed;
    const message = [error, error.message, error.detail].find(isText) ?? body;
    const named = statusNamedBy(error.code) ?? statusNamedBy(error.type) ?? statusNamedBy(error.status);
    const numbered = [error.code, error.status_code].find((code) => code >= 400 && code < 600);

    return {
      // OpenRouter's own message is only "Provider returned error".
      message: [message, error.metadata?.raw].filter(isText).join(': '),
      code: error.code,
      status: numbered ? Number(numbered) : named,
      resetsAt: error.resets_at,
    };
  } catch {
    return { message: body };
  }
}

/** Gemini names the wait only in the body, as OpenAI does inside a stream. */
function waitInBody(body: string): number | undefined {
  const [, amount, unit] = /(?:"retryDelay":\s*"|try again in )(\d+(?:\.\d+)?)(ms|s)\b/.exec(body) ?? [];

  return amount === undefined ? undefined : Number(amount) * (unit === 's' ? 1000 : 1);
}

function retryAfterMs(headers: IncomingHttpHeaders, body: string): number | undefined {
  const after = headers['retry-after'] ?? '';
  const milliseconds = Number.parseFloat(String(headers['retry-after-ms']));

  if (milliseconds >= 0) {
    return milliseconds;
  }

  if (/^\d+(\.\d+)?$/.test(after)) {
    return Number(after) * 1000;
  }

  // Measured on the server's clock, since ours may be wrong.
  const untilDate = Date.parse(after) - (Date.parse(headers.date ?? '') || Date.now());

  return untilDate > 0 ? untilDate : waitInBody(body);
}

export interface ErrorAnswer {
  /** Absent for an error inside a stream that began well. */
  status?: number;
  headers?: IncomingHttpHeaders;
  body: string;
}

function isTransient(status: number, headers: IncomingHttpHeaders, body: string): boolean {
  const advice = headers['x-should-retry'];

  if (advice === 'true' || advice === 'false') {
    return advice === 'true';
  }

  // Bedrock, and gateways in front of it, report throttling as a 400.
  const isThrottled = status === 400 && RATE_LIMIT.test(body);

  return (
    isThrottled ||
    [408, 409, 429].includes(status) ||
    (status >= 500 && status !== 501 && !SET_UP_FAULT.test(body))
  );
}

function rejection({ vendor, shown }: Address, status: number, body: string, reason: string): BananaError {
  const pull = vendor.id === 'ollama' ? ' `ollama pull` fetches a missing model.' : '';
  const notFound = `${reason}. Check the model's name and the URL, ${shown}.${pull}`;

  if (status < 500 && meansUnknownModel(status, body)) {
    return new UnknownModelError(notFound);
  }

  return new BananaError(
    'rejected',
    status === 404 || status === 405
      ? notFound
      : `${reason}. Check the model's settings, or choose another model.`,
  );
}

function isOverflow({ vendor }: Address, status: number, message: string, body: string): boolean {
  if (status === 400 && !body.trim()) {
    return vendor.quirks?.silentOverflow === true;
  }

  return status === 413 || (status !== 429 && meansOverflow(message, body));
}

function authRemedy({ vendor }: Address): string {
  if (vendor.login === 'codex') {
    return `Sign in again with \`${CODEX_LOGIN}\`.`;
  }

  if (vendor.login === 'google') {
    return 'Check that the Google account may use Vertex AI in this project, or run `gcloud auth application-default login`.';
  }

  return `Check the API key${vendor.keyVariable ? ` (${vendor.keyVariable}, or the saved one)` : ''}.`;
}

function resetNotice(resetsAt: unknown): string {
  const minutes = Math.ceil((Number(resetsAt) * 1000 - Date.now()) / 60_000);

  return minutes > 0 ? ` It resets in ${Math.floor(minutes / 60)} h ${minutes % 60} min.` : '';
}

export function failureFrom(address: Address, answer: ErrorAnswer): BananaError {
  const { vendor } = address;
  const { body, headers = {} } = answer;
  const parsed = parseErrorBody(body);
  const status = answer.status ?? parsed.status ?? 500;
  const what = answer.status ? `answered ${answer.status}` : 'reported an error';
  const reason = [`${vendor.name} ${what}`, address.quote(parsed.message)].filter(Boolean).join(': ');

  if (status >= 300 && status < 400) {
    const target = address.quote(headers.location ?? 'another address');

    return new BananaError(
      'config',
      `${address.shown} redirects to ${target}. Redirects are not followed: if you trust it, use that URL.`,
    );
  }

  // This comes first, since the body quotes what the model wrote.
  if (GARBLED_CALL.test(String(parsed.code))) {
    return new TransientError(reason, { maxRetries: MAX_GARBLED_RETRIES });
  }

  if (status === 402 || QUOTA.test(body)) {
    return new BananaError(
      'quota',
      `${reason}.${resetNotice(parsed.resetsAt)} Check the account's plan and balance, or switch provider.`,
    );
  }

  if (status === 401 || status === 403 || BAD_KEY.test(body)) {
    return new BananaError('auth', `${reason}. ${authRemedy(address)}`);
  }

  if (isOverflow(address, status, parsed.message, body)) {
    const setting = WINDOW_SETTINGS.has(vendor.id) ? ` (${WINDOW_SETTINGS.get(vendor.id)})` : '';

    return new BananaError(
      'context_overflow',
      `${reason}. The chat is too long: use /clean, start a new one, or use a larger context window${setting}.`,
    );
  }

  if (isTransient(status, headers, body)) {
    return new TransientError(reason, { retryAfterMs: retryAfterMs(headers, body) });
  }

  if (status === 429 || (status >= 500 && !SET_UP_FAULT.test(body))) {
    return new BananaError('unavailable', `${reason}. Try again later, or choose another model.`);
  }

  return rejection(address, status, body, reason);
}

/** For an answer that is not the API's at all, or is past a limit. `what` completes "URL sent …". */
export function unexpectedAnswer(address: Address, what: string): BananaError {
  return new BananaError(
    'unavailable',
    `${address.shown} sent ${what}. Check that this is the URL of the ${address.vendor.name} API.`,
  );
}
