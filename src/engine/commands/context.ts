import type { Chat } from '../../agent/chat.ts';
import { sizeOfAll, sizeOfText } from '../../agent/compaction/size.ts';
import type { CommandResult } from '../../protocol/client.ts';
import { dollars, spendingInWords } from '../../protocol/spending.ts';
import { lookUpWindow } from '../compaction/window.ts';
import { windowOf } from '../context-size.ts';
import { figure } from '../reports/table.ts';
import type { Command, CommandContext } from './command.ts';

function describeTokens({ prefix, history, gauge, tokens }: Chat, window: number | undefined): string[] {
  const system = sizeOfText(prefix?.system ?? '');
  const results = sizeOfAll(history.messages.filter((message) => message.role === 'tool'));
  const sizes = { system, chat: history.size - results, tools: gauge.prefix - system + results };
  const size = gauge.prefix + history.size;
  const counted = gauge.isCounted;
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
  async run({ session, configuration, signal, say }: CommandContext): Promise<CommandResult> {
    await lookUpWindow(session, signal);

    const { chat, models } = session;
    const cap = configuration.maxCost;
    const lines = [
      `Messages: ${figure(chat.history.messages.length)}.`,
      ...describeTokens(chat, windowOf(chat, models)),
      ...(chat.history.summary
        ? [say('Older messages are summarised. /clean show prints the summary.')]
        : []),
      spendingInWords(chat.spending) + (cap === undefined ? '' : ` The cap is ${dollars(cap)}.`),
    ];

    return { text: lines.join('\n') };
  },
};
