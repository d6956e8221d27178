import type { Command, CommandContext } from '../../engine/command.ts';
import type { CommandInfo, CommandResult } from '../../protocol/chat.ts';
import { context } from './context-command.ts';

const clear: Command = {
  name: '/clear',
  description: 'Start an empty chat; this one stays saved',
  run: async ({ replaceChat }: CommandContext): Promise<CommandResult> => ({ opened: await replaceChat() }),
};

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
    async run(): Promise<CommandResult> {
      const commands = await list();
      const width = Math.max(...commands.map(({ name }) => name.length));

      return {
        text: commands.map(({ name, description }) => `${name.padEnd(width)}  ${description}`).join('\n'),
      };
    },
  };

  return [help, context, clear, ...exits];
}
