/** Sends a request again: unchanged after a failure that may pass, or adapted after a refusal. */
import { BananaError } from '../protocol/errors.ts';
import type { ModelEvent, Provider } from './provider.ts';

const MAX_RETRIES = 6;
const FIRST_DELAY_MS = 500;
const JITTER = 0.25;
const MINUTE_MS = 60_000;
const MAX_WAIT_MINUTES = 5;

/** Each attempt is paid for, and a model that garbles a call three times will do so again. */
export const MAX_GARBLED_RETRIES = 2;

interface RetryTerms {
  /** What to tell the user once the retries are used up. */
  remedy?: string;
  /** The wait that the server asked for. */
  retryAfterMs?: number;
  maxRetries?: number;
}

/** A failure that may pass if the same request is sent again. */
export class TransientError extends BananaError {
  constructor(
    readonly reason: string,
    readonly terms: RetryTerms = {},
  ) {
    super('unavailable', `${reason}. ${terms.remedy ?? 'Try again later, or choose another model.'}`);
  }
}

/** Throws when there is to be no further attempt. */
function delayAfter(error: TransientError, attempt: number): number {
  const { retryAfterMs, maxRetries = MAX_RETRIES } = error.terms;

  if (attempt > maxRetries) {
    throw new BananaError('unavailable', `${error.message} (Tried ${attempt} times.)`);
  }

  if (retryAfterMs !== undefined && retryAfterMs > MAX_WAIT_MINUTES * MINUTE_MS) {
    throw new BananaError(
      'unavailable',
      `${error.reason}. It asks for a wait of ${Math.ceil(retryAfterMs / MINUTE_MS)} minutes, and Banana ` +
        `waits at most ${MAX_WAIT_MINUTES}. Try again then, or choose another model.`,
    );
  }

  return Math.ceil(retryAfterMs ?? FIRST_DELAY_MS * 2 ** (attempt - 1) * (1 - JITTER * Math.random()));
}

export function withRetries(provider: Provider): Provider {
  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    for (let attempt = 1; ; attempt += 1) {
      signal.throwIfAborted();

      try {
        yield* provider(request, signal);

        return;
      } catch (error) {
        signal.throwIfAborted();

        if (!(error instanceof TransientError)) {
          throw error;
        }

        const delayMs = delayAfter(error, attempt);
        const { setTimeout: sleep } = await import('node:timers/promises');

        yield { type: 'retry', attempt, reason: error.reason, delayMs };
        await sleep(delayMs, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  };
}

/** For a limit of a server that shows only when it refuses a request. */
export interface Workaround {
  /** What the server's refusal says. */
  refusal: RegExp;
  /** Shown to the user. */
  reason: string;
  /** Changes this and every later request. */
  apply(): void;
}

/** Each workaround is applied at most once, and announced as a retry. */
export function withWorkarounds(provider: Provider, workarounds: Workaround[]): Provider {
  const unused = new Set(workarounds);

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    for (let attempt = 1; ; attempt += 1) {
      const available = [...unused];

      try {
        yield* provider(request, signal);

        return;
      } catch (error) {
        const words = error instanceof BananaError && error.code === 'rejected' ? error.message : '';
        const workaround = available.find(({ refusal }) => refusal.test(words));

        if (!workaround) {
          throw error;
        }

        unused.delete(workaround);
        workaround.apply();

        yield { type: 'retry', attempt, reason: workaround.reason, delayMs: 0 };
      }
    }
  };
}
