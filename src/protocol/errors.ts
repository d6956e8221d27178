/** What the user can mend by asking differently or setting something up. */
const MENDABLE_CODES = [
  /** A flag, an argument or a request is not valid. */
  'invalid_input',
  'not_found',
  /** It is in use by a turn or by another Banana. */
  'busy',
  'too_large',
  /** A setting or the mode has switched it off. */
  'disabled',
  'unsupported',
  'not_installed',
  /** A program or a server could not be started. */
  'start_failed',
  'no_model',
  'no_key',
  /** The user stopped it. */
  'stopped',
  /** The chat or the engine is not open. */
  'closed',
] as const;

export type FailureCode = DocumentedCode | (typeof MENDABLE_CODES)[number];

/** The codes of the manual, which scripts match on. */
export const DOCUMENTED_CODES = [
  /** A setting, an address or a variable is wrong. */
  'config',
  /** A chat or file could not be read or saved. */
  'storage',
  'auth',
  'quota',
  'context_overflow',
  /** The provider refused the request as malformed or does not know the model, or the critic rejected every attempt. */
  'rejected',
  /** The provider could not be reached, or kept failing through every retry. */
  'unavailable',
  /** The model kept repeating its calls or its words, or passed the step limit. */
  'loop',
  /** The reply stayed empty or cut off, however often the model was asked. */
  'incomplete',
  /** The model declined, or its provider's filter withheld the reply. */
  'refusal',
  /** The chat has cost as much as its cap allows. */
  'budget',
  'internal',
] as const;

export type DocumentedCode = (typeof DOCUMENTED_CODES)[number];

/** Other programs are told `config` for all that the user can mend. */
export function documentedCode(code: FailureCode): DocumentedCode {
  return MENDABLE_CODES.some((mendable) => mendable === code) ? 'config' : (code as DocumentedCode);
}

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

/** A failure as other programs are told of it. */
export function documentedFailure({ code, message }: Failure): { code: DocumentedCode; message: string } {
  return { code: documentedCode(code), message };
}
