/** Why something failed, in words that scripts can match on. */
export type FailureCode =
  /** Bad invocation, settings or input: the user can mend it. */
  | 'config'
  /** A chat or file could not be read or saved. */
  | 'storage'
  | 'auth'
  | 'quota'
  | 'context_overflow'
  /** The provider refused the request as malformed, or does not know the model. */
  | 'rejected'
  /** The provider could not be reached, or kept failing through every retry. */
  | 'unavailable'
  /** The model kept repeating its calls or its words, or passed the step limit. */
  | 'loop'
  /** The reply stayed empty or cut off, however often the model was asked. */
  | 'incomplete'
  /** The model declined, or its provider's filter withheld the reply. */
  | 'refusal'
  /** The chat has cost as much as its cap allows. */
  | 'budget'
  | 'internal';

/** A failure as data. The message names the cause and what to do next. */
export interface Failure {
  code: FailureCode;
  message: string;
}

/** An expected failure: front ends show its message alone, with no stack trace. */
export class BananaError extends Error implements Failure {
  constructor(
    readonly code: FailureCode,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function failureOf(error: unknown): Failure {
  return { code: error instanceof BananaError ? error.code : 'internal', message: messageOf(error) };
}

/** The code of a failed system call, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
