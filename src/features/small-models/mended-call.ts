/** Mends the slips that a small model makes when it writes a call as text. */
import { tryJson } from '../../platform/fallback.ts';

/** It borrows a tag from its prompt, such as `<tools>`, and may leave it open. */
const TAGGED = /^<(\w+)>\s*(\{.*?)(?:<\/\1>)?$/s;
const STRING_OR_BRACKET = /"(?:[^"\\]|\\.)*"|[[\]{}]/gs;
const CLOSERS: Record<string, string> = { '{': '}', '[': ']' };

/** Only the brackets after the last string are written anew, so no value changes. */
function closed(json: string): string {
  const end = json.lastIndexOf('"') + 1;
  const owed: string[] = [];

  // Without a closing bracket, the call may have been cut short.
  if (!/^\s*[\]}][\s\]}]*$/.test(json.slice(end))) {
    return json;
  }

  for (const [token] of json.slice(0, end).matchAll(STRING_OR_BRACKET)) {
    const closer = CLOSERS[token];

    if (closer) {
      owed.unshift(closer);
    } else if (token === owed[0]) {
      owed.shift();
    }
  }

  return json.slice(0, end) + owed.join('');
}

/** The block as it was, unless mending makes it JSON. */
export function mendedCall(block: string): string {
  const bare = TAGGED.exec(block.trim())?.[2] ?? block;

  return [bare, closed(bare)].find((json) => tryJson(json) !== undefined) ?? block;
}
