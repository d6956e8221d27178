import type { Chat } from '../../agent/log/chat.ts';
import type { Command, CommandContext } from '../../engine/command.ts';
import { contextShares, windowOf } from '../../engine/context-size.ts';
import type { Say } from '../../i18n/language.ts';
import { figure } from '../../i18n/table.ts';
import type { CommandInfo, CommandResult } from '../../protocol/chat.ts';
import { dollars, spendingInWords } from '../../protocol/spending.ts';
import { loadWindow } from '../compaction/index.ts';

function describeTokens(chat: Chat, window: number | undefined, say: Say): string[] {
  const { history, gauge, tokens } = chat;
  const parts = contextShares(chat);
  const size = gauge.prefix + history.size;
  const percent = (part: number, whole: number): string => `${Math.round((part / whole) * 100)}%`;
  const shares = [parts.system, parts.chat, parts.tools].map((part) => percent(part, 1));
  const count = `${figure(tokens)} (${gauge.isCounted ? say("the provider's last count") : say('an estimate')})`;

  return [
    window
      ? say('Tokens: {0}, {1} of the window of {2}.', count, percent(tokens, window), figure(window))
      : say('Tokens: {0}.', count),
    ...(size > 0 ? [say('Estimated shares: system {0}, chat {1}, tools {2}.', ...shares)] : []),
  ];
}

const context: Command = {
  name: '/context',
  description: 'Show the size of the conversation, and what it has cost',
  async run({ session, configuration, signal, say }: CommandContext): Promise<CommandResult> {
    await (await loadWindow()).lookUpWindow(session, signal);

    const { chat, models } = session;
    const cap = configuration.maxCost;
    const lines = [
      say('Messages: {0}.', figure(chat.history.messages.length)),
      ...describeTokens(chat, windowOf(chat, models), say),
      ...(chat.history.summary
        ? [say('Older messages are summarised. /clean show prints the summary.')]
        : []),
      spendingInWords(chat.spending, say) +
        (cap === undefined ? '' : ` ${say('The cap is {0}.', dollars(cap))}`),
    ];

    return { text: lines.join('\n') };
  },
};

const clear: Command = {
  name: '/clear',
  aliases: ['/cls'],
  description: 'Start an empty chat; this one stays saved',
  run: async ({ replaceChat }: CommandContext): Promise<CommandResult> => ({ opened: await replaceChat() }),
};

const fresh: Command = { name: '/new', description: 'The same as /clear', run: clear.run };

const exits = ['/exit', '/quit'].map(
  (name): Command => ({
    name,
    description: 'End running commands and leave',
    run: (): CommandResult => ({ exit: true }),
  }),
);

export function basicCommands(list: () => Promise<CommandInfo[]>): Command[] {
  const help: Command = {
    name: '/help',
    description: 'List the commands',
    run: async ({ say }: CommandContext, topic: string): Promise<CommandResult> => ({
      text: (await import('./help.ts')).helpText(await list(), topic, say),
    }),
  };

  return [help, context, clear, fresh, ...exits];
}
