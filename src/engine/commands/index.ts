import type { CommandInfo, CommandResult } from '../../protocol/client.ts';
import { BananaError } from '../../protocol/errors.ts';
import { CHAT_COMMANDS } from './chat.ts';
import type { Command, CommandContext } from './command.ts';
import { MODEL_COMMANDS } from './models.ts';
import { MODE_COMMANDS } from './modes.ts';
import { PERMISSION_COMMANDS } from './permissions.ts';
import { UNDO_COMMANDS } from './undo.ts';

const help: Command = {
  name: '/help',
  description: 'List the commands',
  run(): CommandResult {
    const width = Math.max(...COMMANDS.map(({ name }) => name.length));

    return {
      text: COMMANDS.map(({ name, description }) => `${name.padEnd(width)}  ${description}`).join('\n'),
    };
  },
};

const COMMANDS: readonly Command[] = [
  help,
  ...MODEL_COMMANDS,
  ...MODE_COMMANDS,
  ...PERMISSION_COMMANDS,
  ...UNDO_COMMANDS,
  ...CHAT_COMMANDS,
];

export function describeCommands(): CommandInfo[] {
  return COMMANDS.map(({ name, description }) => ({ name, description }));
}

export async function runCommand(line: string, context: CommandContext): Promise<CommandResult> {
  const [name = ''] = line.trim().split(/\s/, 1);
  const command = COMMANDS.find((candidate) => candidate.name === name.toLowerCase());

  if (!command) {
    throw new BananaError('config', `There is no command ${name}. /help lists them.`);
  }

  return command.run(context, line.trim().slice(name.length).trim());
}
