/** Sorts what a server says went wrong into failures that the user can act on. */
import type { IncomingHttpHeaders } from 'node:http';
import { BananaError } from '../protocol/errors.ts';
import type { Address } from './address.ts';
import { TransientError } from './retries.ts';

const QUOTA =
  /insufficient_quota|spend_limit_reached|exceeded_current_quota|usage.limit|billing_error|credit balance/i;

const OVERFLOW = new RegExp(
  [
    'context_length_exceeded',
    'exceed_context_size',
    'request_too_large',
    'prompt is too long',
    'maximum context length',
    'exceeded model token limit',
    '(exceeds?|greater than|longer than) (the )?(available |maximum )?context',
    'context size has been exceeded',
  ].join('|'),
  'i',
);

/** Local servers answer 500 to faults of set-up, which no retry can mend. */
const SET_UP_FAULT = /--jinja|jinja exception|requires more system memory|image input is not supported/i;

/** Inside a stream there is no status, only the error's name. */
const STATUS_BY_TYPE: Readonly<Record<string, number>> = {
  invalid_request_error: 400,
  authentication_error: 401,
  permission_error: 403,
  not_found_error: 404,
};

export interface ErrorAnswer {
  /** Absent for an error inside a stream that began well. */
  status?: number;
  headers?: IncomingHttpHeaders;
  body: string;
}

/** Reads `{error: {message}}`, `{error: "text"}`, `{message}` and `{detail}`, or else keeps the text. */
function parseBody(body: string): { message: string; status?: number } {
  if (body.trimStart().startsWith('<')) {
    return { message: /<title>([^<]*)/i.exec(body)?.[1] ?? 'a web page' };
  }

  try {
    const parsed = JSON.parse(body);
    const error = parsed.error ?? parsed;
    const message = [error, error.message, error.detail].find((value) => typeof value === 'string');
    const status = error.code >= 400 && error.code < 600 ? Number(error.code) : STATUS_BY_TYPE[error.type];

    return { message: message ?? body, status };
  } catch {
    return { message: body };
  }
}

function retryAfterMs(headers: IncomingHttpHeaders): number | undefined {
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

  return untilDate > 0 ? untilDate : undefined;
}

function isTransient(status: number, headers: IncomingHttpHeaders, body: string): boolean {
  const advice = headers['x-should-retry'];

  if (advice === 'true' || advice === 'false') {
    return advice === 'true';
  }

  return [408, 409, 429].includes(status) || (status >= 500 && status !== 501 && !SET_UP_FAULT.test(body));
}

function rejectionRemedy({ vendor, shown }: Address, status: number): string {
  if (status !== 404 && status !== 405) {
    return "Check the model's settings, or choose another model.";
  }

  const pull = vendor.id === 'ollama' ? ' `ollama pull` fetches a missing model.' : '';

  return `Check the model's name and the URL, ${shown}.${pull}`;
}

export function failureFrom(address: Address, answer: ErrorAnswer): BananaError {
  const { vendor } = address;
  const { body, headers = {} } = answer;
  const parsed = parseBody(body);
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
    return new BananaError('quota', `${reason}. Check the account's plan and balance, or switch provider.`);
  }

  if (status === 401 || status === 403) {
    const where = vendor.keyVariable ? ` (${vendor.keyVariable}, or the saved one)` : '';

    return new BananaError('auth', `${reason}. Check the API key${where}.`);
  }

  if (status === 413 || OVERFLOW.test(body)) {
    const setting = vendor.id === 'ollama' ? ' (providers.ollama.contextWindow in the settings)' : '';

    return new BananaError(
      'context_overflow',
      `${reason}. The chat is too long: start a new one, or use a larger context window${setting}.`,
    );
  }

  if (isTransient(status, headers, body)) {
    return new TransientError(reason, { retryAfterMs: retryAfterMs(headers) });
  }

  if (status === 429 || (status >= 500 && !SET_UP_FAULT.test(body))) {
    return new BananaError('unavailable', `${reason}. Try again later, or choose another model.`);
  }

  return new BananaError('rejected', `${reason}. ${rejectionRemedy(address, status)}`);
}

/** For an answer that is not the API's at all, or is past a limit. `what` completes "URL sent …". */
export function unexpectedAnswer(address: Address, what: string): BananaError {
  return new BananaError(
    'unavailable',
    `${address.shown} sent ${what}. Check that this is the URL of the ${address.vendor.name} API.`,
  );
}
