/** UltraMemory's reading of one chat. */

import { concealKeys } from '../../agent/secrets/concealment.ts';
import { cutAt } from '../../platform/cut.ts';
import type { LogEntry } from '../../protocol/log.ts';
import { type Message, textOf, typedTextOf } from '../../protocol/messages.ts';
import type { Provider } from '../../providers/provider.ts';
import { askOnce } from '../../providers/side-request.ts';
import system from './distil.md';
import { objectionTo, oneLine } from './store.ts';

const MIN_MESSAGES = 2;
const MAX_MESSAGE_CHARACTERS = 2000;
const MAX_EXCERPT_CHARACTERS = 24_000;
const MAX_FACTS = 10;
const LIST_MARK = /^([-*•]|\d+[.)])\s+/;
const NOT_A_FACT = /^\W*none\W*$|^```|:$/i;

export interface Excerpt {
  text: string;
  /** How many of the log's messages have been read once this has. */
  messages: number;
}

function spokenIn(message: Message): string {
  if (message.role === 'assistant') {
    return textOf(message).trim();
  }

  return message.role === 'user' && !message.note ? typedTextOf(message).trim() : '';
}

/** The next of what the user and the model said that has not been read, or undefined while that is too little. */
export function unreadExcerpt(entries: readonly LogEntry[], keys: readonly string[]): Excerpt | undefined {
  const messages = entries.flatMap((entry) => (entry.type === 'message' ? entry.message : []));
  const passages: string[] = [];
  let read = entries.findLast((entry) => entry.type === 'memory_scan')?.messages ?? 0;
  let characters = 0;

  for (const message of messages.slice(read)) {
    const spoken = cutAt(concealKeys(spokenIn(message), keys), MAX_MESSAGE_CHARACTERS);

    characters += spoken.length;

    if (characters > MAX_EXCERPT_CHARACTERS) {
      break;
    }

    passages.push(...(spoken ? [`<${message.role}>\n${spoken}\n</${message.role}>`] : []));
    read += 1;
  }

  return passages.length < MIN_MESSAGES ? undefined : { text: passages.join('\n'), messages: read };
}

export async function distil(
  provider: Provider,
  excerpt: Excerpt,
  keys: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  const reply = await askOnce(provider, system, excerpt.text, signal);

  // A reply that was cut off or refused is no list of facts, and asking again would only cost more.
  return (reply.stop === 'end' ? textOf(reply).split('\n') : [])
    .map((line) => oneLine(line).replace(LIST_MARK, ''))
    .filter((fact) => !NOT_A_FACT.test(fact) && !objectionTo(fact, keys))
    .slice(0, MAX_FACTS);
}
