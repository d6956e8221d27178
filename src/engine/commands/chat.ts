import type { CommandResult } from '../../protocol/client.ts';
import { activateModel } from '../model.ts';
import type { Command, CommandContext } from './command.ts';

const setup: Command = {
  name: '/setup',
  description: 'Choose and save the provider and model',
  async run({ session, configuration, ask, warn }: CommandContext): Promise<CommandResult> {
    const { runSetup } = await import('../setup.ts');
    const selection = await runSetup(configuration, ask, warn);

    if (selection) {
      session.model = await activateModel(configuration, selection);
    }

    return { text: `Using ${session.model.origin.model} from ${session.model.origin.provider}.` };
  },
};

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

export const CHAT_COMMANDS: readonly Command[] = [setup, clear, ...exits];
