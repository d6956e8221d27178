import type { Chat } from '../../agent/chat.ts';
import type { CommandResult } from '../../protocol/client.ts';
import type { Message } from '../../protocol/messages.ts';
import { dollars, spendingInWords } from '../../protocol/spending.ts';
import { promptTokens } from '../../providers/prices.ts';
import { figure } from '../reports/table.ts';
import type { Command, CommandContext } from './command.ts';

const CHARACTERS_PER_TOKEN = 4;
/** About what a screenshot takes, whatever its size in bytes. */
const IMAGE_CHARACTERS = 1500 * CHARACTERS_PER_TOKEN;

function sizeOf(messages: readonly Message[]): number {
  const parts = messages.flatMap((message): Message['content'][number][] => message.content);

  return parts.reduce(
    (sum, part) =>
      sum +
      (part.type === 'image'
        ? IMAGE_CHARACTERS
        : part.type === 'tool_call'
          ? part.arguments.length
          : part.text.length),
    0,
  );
}

function describeTokens(
  { prefix, history, lastReplyUsage, prefixChange }: Chat,
  window: number | undefined,
): string[] {
  const results = history.messages.filter((message) => message.role === 'tool');
  const sizes = {
    system: prefix?.system.length ?? 0,
    chat: sizeOf(history.messages) - sizeOf(results),
    tools: (prefix ? JSON.stringify(prefix.tools).length : 0) + sizeOf(results),
  };
  const size = sizes.system + sizes.chat + sizes.tools;
  const counted =
    lastReplyUsage && !prefixChange ? promptTokens(lastReplyUsage.usage) + lastReplyUsage.usage.output : 0;
  const tokens = counted || Math.round(size / CHARACTERS_PER_TOKEN);
  const percent = (part: number, whole: number): string => `${Math.round((part / whole) * 100)}%`;
  const shares = Object.entries(sizes).map(([name, part]) => `${name} ${percent(part, size)}`);

  return [
    `Tokens: ${figure(tokens)} (${counted ? "the provider's last count" : 'an estimate'})${window ? `, ${percent(tokens, window)} of the window of ${figure(window)}` : ''}.`,
    ...(size > 0 ? [`Estimated shares: ${shares.join(', ')}.`] : []),
  ];
}

export const context: Command = {
  name: '/context',
  description: 'Show the size of the conversation, and what it has cost',
  run({ session: { chat, models }, configuration }: CommandContext): CommandResult {
    const cap = configuration.maxCost;
    const lines = [
      `Messages: ${figure(chat.history.messages.length)}.`,
      ...describeTokens(chat, models.active.info.contextWindow),
      spendingInWords(chat.spending) + (cap === undefined ? '' : ` The cap is ${dollars(cap)}.`),
    ];

    return { text: lines.join('\n') };
  },
};
