import { documentedCode, type Failure } from '../protocol/errors.ts';

export const EXIT_CODES = { done: 0, usage: 1, limit: 2, failure: 3, check: 4 } as const;

export function exitCodeOf(failure: Failure): number {
  if (failure.code === 'budget') {
    return EXIT_CODES.limit;
  }

  return documentedCode(failure.code) === 'config' ? EXIT_CODES.usage : EXIT_CODES.failure;
}

/** As a shell reports them: 128 plus the signal's number. */
export const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;
