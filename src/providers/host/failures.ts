/** Sorts the client's errors. A client passes on only words, such as `llm-server 500: …` or `send request: EOF`. */

import { TOO_LONG } from '../../platform/stdio-channel.ts';
import { BananaError } from '../../protocol/errors.ts';
import { WireError } from '../../protocol/stdio-wire.ts';
import { meansOverflow, QUOTA, RATE_LIMIT, SET_UP_FAULT } from '../error-meaning.ts';
import { TransientError } from '../retries.ts';

/** Not a port, nor a part of an address or a name. */
const STATUS = /(?<![\w.:/-])[45]\d\d(?![\w/-]|\.\d)/;
const PASSING_STATUS = /^(408|409|429|5(?!01)\d\d)$/;
const PASSING_FAULT =
  /\bEOF\b|ECONN|connection (reset|refused|closed)|broken pipe|read stream|time.?out|timed out|deadline exceeded|overloaded|unavailable|bad gateway|internal server error/i;
/** Our own client says this when it has used up its retries. */
const GIVEN_UP = /\(Tried \d+ times\.\)/;
const OUTPUT_LIMIT = /max_?\w*tokens|(output|completion).tokens|in the completion/i;

function mayPass({ code, message }: WireError): boolean {
  const status = STATUS.exec(message)?.[0];

  if (code !== 'llm_backend_error' || [GIVEN_UP, QUOTA, SET_UP_FAULT].some((words) => words.test(message))) {
    return false;
  }

  return RATE_LIMIT.test(message) || (status ? PASSING_STATUS.test(status) : PASSING_FAULT.test(message));
}

/** Whether the server has no room for a reply as long as was asked for. */
export function refusesOutputLimit(error: unknown): boolean {
  return error instanceof WireError && OUTPUT_LIMIT.test(error.message) && !RATE_LIMIT.test(error.message);
}

export function failureOfClient(error: unknown): unknown {
  if (!(error instanceof WireError)) {
    return error;
  }

  const reason = `The client's model gave no answer (${error.code}): ${error.message}`;

  if (error.code === TOO_LONG || meansOverflow(error.message)) {
    return new BananaError('context_overflow', reason);
  }

  return mayPass(error)
    ? new TransientError(reason.trim(), { remedy: 'Try again later.' })
    : new BananaError('rejected', reason);
}
