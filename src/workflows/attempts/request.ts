import { requireValidAttempts } from '../../protocol/attempts.ts';
import type { CommandResult } from '../../protocol/client.ts';
import type { Say } from '../../protocol/language.ts';

const DEFAULT_COUNT = 3;

const COUNT = /^(-?\d+)(?:\s+|$)/;
const MODELS = /^--models(?:=|\s+)([^\s,]+(?:\s*,\s*[^\s,]+)*)\s*/;

/** Reads `[N] [--models a,b] <task>`, with the first two in either order. */
export function parseRequest(argument: string, say: Say): CommandResult {
  let text = argument;

  function take(pattern: RegExp): string | undefined {
    const [whole = '', value] = pattern.exec(text) ?? [];

    text = text.slice(whole.length);

    return value;
  }

  const leading = take(COUNT);
  const models = take(MODELS)?.split(/\s*,\s*/);
  const count = leading ?? take(COUNT);
  const attempts = { count: Number(count ?? models?.length ?? DEFAULT_COUNT), models };

  if (text === '' || /^--model/.test(text)) {
    return { text: say('Usage: /attempts [count] [--models a,b] <task>') };
  }

  requireValidAttempts(attempts, say);

  return { send: { text, attempts } };
}
