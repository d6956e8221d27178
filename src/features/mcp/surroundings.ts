/** What a server is given by the run, and by whoever makes a request. */

import type { Say } from '../../i18n/language.ts';
import type { Notice } from '../../protocol/events.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Ask } from '../../protocol/questions.ts';

export interface McpContext {
  root: string;
  /** Without the keys to the user's models. */
  env: Environment;
  tokensPath: string;
  interactive: boolean;
  say: Say;
  warn(text: string): void;
}

export interface SignInUser {
  signal: AbortSignal;
  emit(notice: Notice): void;
}

/** Whom a request is made for. With `ask` and `emit`, they can answer the server's questions and sign in. */
export type McpCaller = Pick<SignInUser, 'signal'> & Partial<SignInUser> & { ask?: Ask };
