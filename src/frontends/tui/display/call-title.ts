import type { Say } from '../../../i18n/language.ts';
import { cleanLine } from './layout.ts';

/** An action's name stays English for API clients, so the screen translates it. A sub-agent's name may come first. */
export function callTitle(title: string, say: Say): string {
  return cleanLine(title).replace(/[^:, ][^:,]*$/, (action) => say(action));
}
