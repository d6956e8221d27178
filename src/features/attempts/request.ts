import type { Say } from '../../i18n/language.ts';
import { requireValidAttempts } from '../../protocol/attempts.ts';
import type { CommandResult } from '../../protocol/chat.ts';

const DEFAULT_COUNT = 3;

/** The first group that matches is the value. */
const SETTINGS = {
  count: /^(?:--attempts(?:=|\s+))?(-?\d+)(?:\s+|$)/,
  models: /^--(?:attempt-)?models(?:=|\s+)["']?([^\s,"']+(?:\s*,\s*[^\s,"']+)*)["']?\s*/,
  check: /^--check(?:=|\s+)(?:"((?:\\.|[^"\\])+)"|'([^']+)'|[“‘]([^”’]+)[”’]|([^\s"'“‘-]\S*))(?:\s+|$)/,
};

/** The user may mean a flag by it, or be quoting one, and a wrong guess would run their words as a command. */
const FLAG_AFTER_TASK = /\s--(check|models)(=|\s+)("[^"]*"|'[^']*'|“[^”]*”)\s*$/;

/** Reads `[N] [--models a,b] [--check "command"] [--] <task>`, with the first three in any order. */
export function parseRequest(argument: string, say: Say): CommandResult {
  const given: Partial<Record<string, string>> = {};
  let text = argument.trim();

  function takeOne(): boolean {
    for (const [name, pattern] of Object.entries(SETTINGS)) {
      const [whole, ...values] = (given[name] === undefined && pattern.exec(text)) || [];

      if (whole) {
        given[name] = values.find(Boolean);
        text = text.slice(whole.length);

        return true;
      }
    }

    return false;
  }

  while (takeOne()) {}

  const task = text.replace(/^--(\s+|$)/, '');
  const models = given.models?.split(/\s*,\s*/);
  const check = given.check?.replaceAll('\\"', '"');
  const attempts = { count: Number(given.count ?? models?.length ?? DEFAULT_COUNT), models, check };

  if (task === '' || (task === text && (text.startsWith('--') || FLAG_AFTER_TASK.test(text)))) {
    return {
      text: say(
        'Usage: /attempts [count] [--models a,b] [--check "command"] <task>. Flags go first. Put -- before a task that quotes one.',
      ),
    };
  }

  requireValidAttempts(attempts, say);

  return { send: { text: task, attempts } };
}
