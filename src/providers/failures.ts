/** Sorts what a server says went wrong into failures that the user can act on. */
import type { IncomingHttpHeaders } from 'node:http';
import { BananaError } from '../protocol/errors.ts';
import type { Address } from './address.ts';
import { TransientError } from './retries.ts';

/** Inside a stream there is no status, only the error's name. */
const STATUS_BY_NAME = new Map([
  ['invalid_request_error', 400],
  ['invalid_prompt', 400],
  ['invalid_image', 400],
  ['authentication_error', 401],
  ['permission_error', 403],
  ['not_found_error', 404],
]);

/** Gemini words its limits per minute and per day alike: only the quota's id tells them apart. */
const QUOTA = new RegExp(
  [
    'insufficient_quota',
    'spend_limit_reached',
    'exceeded_current_quota',
    'usage.limit',
    'usage_not_included',
    'billing_error',
    'payment_required',
    'credit balance',
    'key limit exceeded',
    'free-models-per-day',
    '"quotaId":\\s*"[^"]*PerDay',
  ].join('|'),
  'i',
);

/** Gemini answers 400 to a bad key. */
const BAD_KEY = /API_KEY_INVALID|pass a valid API key/i;

const UNKNOWN_MODEL = /invalid.model|model.not.(found|exist)|not a valid model|model is not supported/i;

export const OVERFLOW = new RegExp(
  [
    'context_length_exceeded',
    'exceed_context_size',
    'request_too_large',
    'prompt is too long',
    'maximum context length',
    'exceeded model token limit',
    'input token count.{0,40}exceeds the maximum',
    '(exceeds?|greater than|longer than) (the )?(available |maximum )?context',
    'context size has been exceeded',
  ].join('|'),
  'i',
);

/** Local servers answer 500 to faults of set-up, which no retry can mend. */
const SET_UP_FAULT = /--jinja|jinja exception|requires more system memory|image input is not supported/i;

/** Where the user sets the size of the context window. */
const WINDOW_SETTINGS = new Map([
  ['ollama', 'providers.ollama.contextWindow in the settings'],
  ['lmstudio', 'Context Length, when loading the model in LM Studio'],
  ['llm-server', '--ctx-size for llama.cpp, --max-model-len for vLLM'],
]);

export const CODEX_LOGIN = 'npx -y @openai/codex login';

interface ErrorBody {
  message: string;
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
    const named = STATUS_BY_NAME.get(error.type) ?? STATUS_BY_NAME.get(error.code);

    return {
      // OpenRouter's own message is only "Provider returned error".
      message: [message, error.metadata?.raw].filter(isText).join(': '),
      status: error.code >= 400 && error.code < 600 ? Number(error.code) : named,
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

  return [408, 409, 429].includes(status) || (status >= 500 && status !== 501 && !SET_UP_FAULT.test(body));
}

function rejectionRemedy({ vendor, shown }: Address, status: number, body: string): string {
  if (status !== 404 && status !== 405 && !UNKNOWN_MODEL.test(body)) {
    return "Check the model's settings, or choose another model.";
  }

  const pull = vendor.id === 'ollama' ? ' `ollama pull` fetches a missing model.' : '';

  return `Check the model's name and the URL, ${shown}.${pull}`;
}

function authRemedy({ vendor }: Address): string {
  if (vendor.login === 'codex') {
    return `Sign in again with \`${CODEX_LOGIN}\`.`;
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

  if (status === 402 || QUOTA.test(body)) {
    return new BananaError(
      'quota',
      `${reason}.${resetNotice(parsed.resetsAt)} Check the account's plan and balance, or switch provider.`,
    );
  }

  if (status === 401 || status === 403 || BAD_KEY.test(body)) {
    return new BananaError('auth', `${reason}. ${authRemedy(address)}`);
  }

  if (status === 413 || OVERFLOW.test(body)) {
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

  return new BananaError('rejected', `${reason}. ${rejectionRemedy(address, status, body)}`);
}

/** For an answer that is not the API's at all, or is past a limit. `what` completes "URL sent …". */
export function unexpectedAnswer(address: Address, what: string): BananaError {
  return new BananaError(
    'unavailable',
    `${address.shown} sent ${what}. Check that this is the URL of the ${address.vendor.name} API.`,
  );
}
