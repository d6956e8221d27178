import type { CommandResult } from '../../protocol/client.ts';
import type { Command, CommandContext } from '../../engine/command.ts';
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

export const CHAT_COMMANDS: readonly Command[] = [context, clear, ...exits];
