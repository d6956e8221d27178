/** The many shapes in which servers say what went wrong, and how long to wait. */
import type { IncomingHttpHeaders } from 'node:http';

/** Inside a stream there is no status, only the error's name. */
const STATUS_BY_NAME = new Map([
  ['invalid_request_error', 400],
  ['invalid_prompt', 400],
  ['invalid_image', 400],
  ['authentication_error', 401],
  ['permission_error', 403],
  ['not_found_error', 404],
]);

export interface ErrorBody {
  message: string;
  status?: number;
  /** When a spent quota comes back, in seconds since the epoch. */
  resetsAt?: unknown;
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

/** Reads `{error: {message}}`, `{error: "text"}`, `{message}` and `{detail}`, or else keeps the text. */
export function parseErrorBody(body: string): ErrorBody {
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

export function retryAfterMs(headers: IncomingHttpHeaders, body: string): number | undefined {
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
