/** The app's words, in the phone's language. It shares the terminal's for receipts, tools and failures. */
import shared from '../src/i18n/korean.json' with { type: 'json' };
import { chooseLanguage, type Language, type Say, sayWith } from '../src/i18n/language.ts';
import { messageOf } from '../src/protocol/errors.ts';
import { describeCause, RemoteError } from '../src/remote/failures.ts';
import own from './korean.json' with { type: 'json' };

export const language: Language = chooseLanguage([navigator.language]);

export const say: Say = sayWith(language === 'ko' ? { ...shared, ...own } : {});

export function explain(error: unknown): string {
  return error instanceof RemoteError ? describeCause(error.reason, say) : messageOf(error);
}

/** A sub-agent's label may come before the action, and stays as it is. */
export function actionName(title: string): string {
  return title.replace(/[^:, ][^:,]*$/, (action) => say(action));
}
