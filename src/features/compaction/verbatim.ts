/** What outlives a summary word for word: the user's messages, the task list and the active skills. */

import { shorten } from '../../agent/log/excerpt.ts';
import { sizeOfText } from '../../agent/log/size.ts';
import type { Summary } from '../../protocol/log.ts';
import { type Message, textOf, typedTextOf } from '../../protocol/messages.ts';
import { SKILL_TOOL } from './plan.ts';

const QUOTES_SHARE = 0.3;
const MAX_QUOTES_TOKENS = 20_000;
const MIN_SHORTENED_TOKENS = 100;
/** The tags around a quote. */
const QUOTE_FRAME_TOKENS = 8;
const SKILLS_SHARE = 0.15;
const MAX_SKILLS_TOKENS = 25_000;
const TASKS_HEADING = 'Your task list';

const OPENING =
  'The earlier part of this conversation was compacted to fit the context window. Carry on with the work ' +
  'from where it stands, and do not redo what is done. search_history finds whatever was said or ' +
  'returned before. Read a file again before you rely on its contents.';

export type KeptVerbatim = Pick<Summary, 'quotes' | 'carried'>;

type Quote = Summary['quotes'][number];

function quotesOf(message: Message): Quote[] {
  if (message.role === 'tool' && message.userSaid) {
    const call = [message.name, message.display?.subject].filter(Boolean).join(' ');

    return [{ text: `[On denying your call ${call}]\n${message.userSaid}`, steering: true }];
  }

  if (message.role !== 'user' || message.note) {
    return [];
  }

  const { attachments, steering } = message;
  const attached = attachments ? `\n[Attached, and no longer shown: ${attachments.join(', ')}]` : '';

  return [{ text: typedTextOf(message) + attached, ...(steering && { steering }) }];
}

/** The latest request has the first claim, then the chat's first, then the rest from the newest back. */
function quotesWithin(quotes: Quote[], budget: number): Quote[] {
  const claims = new Set([quotes.findLast(({ steering }) => !steering), quotes[0], ...quotes.toReversed()]);
  const kept = new Map<Quote, Quote>();
  let left = budget;

  for (const quote of [...claims].filter((claim) => claim !== undefined)) {
    const fits = sizeOfText(quote.text) + QUOTE_FRAME_TOKENS <= left;

    if (fits || left / 2 >= MIN_SHORTENED_TOKENS) {
      const text = fits ? quote.text : shorten(quote.text, left / 2, 'left out; search_history has them');

      kept.set(quote, { ...quote, text });
      left -= sizeOfText(text) + QUOTE_FRAME_TOKENS;
    }
  }

  return quotes.flatMap((quote) => kept.get(quote) ?? []);
}

function carriedBy(messages: readonly Message[]): [string, string][] {
  const calls = new Map<string, string>();

  return messages.flatMap((message): [string, string][] => {
    for (const part of message.content) {
      if (part.type === 'tool_call' && part.name === SKILL_TOOL) {
        calls.set(part.id, part.arguments.replace(/\s+/g, ''));
      }
    }

    if (message.role !== 'tool' || message.isError) {
      return [];
    }

    const tasks = message.display?.tasks?.map(({ status, text }) => `- [${status}] ${text}`);

    if (tasks) {
      return [[TASKS_HEADING, tasks.join('\n')]];
    }

    return calls.has(message.callId) ? [[`Active skill ${calls.get(message.callId)}`, textOf(message)]] : [];
  });
}

/** Half of a skill would mislead, so one that does not fit is only named. The newest have the first claim. */
function carriedWithin(carried: [string, string][], budget: number): Summary['carried'] {
  let left = budget;

  const entries = [...new Map(carried)].reverse().map(([heading, text]) => {
    if (heading !== TASKS_HEADING && sizeOfText(text) > left) {
      return [heading, 'Its instructions did not fit. Activate it again when you need them.'];
    }

    left -= sizeOfText(text);

    return [heading, text];
  });

  return Object.fromEntries(entries.reverse().filter(([, text]) => text));
}

/** `messages` are those about to go, and `earlier` is the summary that came before them. */
export function keptVerbatimOf(
  messages: readonly Message[],
  earlier: Summary | undefined,
  room: number,
): KeptVerbatim {
  const typed = messages.flatMap(quotesOf);
  const carried = [...Object.entries(earlier?.carried ?? {}), ...carriedBy(messages)];

  return {
    quotes: quotesWithin(
      [...(earlier?.quotes ?? []), ...typed],
      Math.min(MAX_QUOTES_TOKENS, room * QUOTES_SHARE),
    ),
    carried: carriedWithin(carried, Math.min(MAX_SKILLS_TOKENS, room * SKILLS_SHARE)),
  };
}

export function noteFor({ quotes, carried }: KeptVerbatim, summary: string): string {
  return [
    OPENING,
    "# The user's own messages, oldest first, as far as they fit",
    ...quotes.map(({ text }) => `<user_message>\n${text}\n</user_message>`),
    ...Object.entries(carried).map(([heading, text]) => `# ${heading}\n${text}`),
    `# Your own summary of the work, which is not the user's word\n${summary}`,
  ].join('\n\n');
}
