/** Some limits of a server show only when it refuses a request. */
import { BananaError } from '../protocol/errors.ts';
import type { ModelEvent, Provider } from './provider.ts';

export interface Concession {
  /** What the server's refusal says. */
  refusal: RegExp;
  /** Shown to the user. */
  reason: string;
  /** Changes this and every later request. */
  make(): void;
}

/** Each concession is made at most once, and announced as a retry. */
export function withConcessions(provider: Provider, concessions: Concession[]): Provider {
  const unmade = new Set(concessions);

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    for (let attempt = 1; ; attempt += 1) {
      const available = [...unmade];

      try {
        yield* provider(request, signal);

        return;
      } catch (error) {
        const words = error instanceof BananaError && error.code === 'rejected' ? error.message : '';
        const concession = available.find(({ refusal }) => refusal.test(words));

        if (!concession) {
          throw error;
        }

        unmade.delete(concession);
        concession.make();

        yield { type: 'retry', attempt, reason: concession.reason, delayMs: 0 };
      }
    }
  };
}
