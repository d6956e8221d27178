import { notice } from '../agent/turn.ts';
import type { Say } from '../i18n/language.ts';
import type { CommandInfo, CommandResult } from '../protocol/chat.ts';
import { BananaError } from '../protocol/errors.ts';
import { type Command, type CommandContext, splitFirstWord } from './command.ts';
import type { Feature } from './feature.ts';

/** By lower-case name. Of several with one name, the first counts. */
async function allCommands(features: readonly Feature[]): Promise<Map<string, [Command, ...Command[]]>> {
  const added = await Promise.all(features.map((feature) => feature.commands?.() ?? []));
  const commands = new Map<string, [Command, ...Command[]]>();

  for (const command of added.flat()) {
    const name = command.name.toLowerCase();

    commands.set(name, [...(commands.get(name) ?? []), command]);
  }

  return commands;
}

export async function describeCommands(
  features: readonly Feature[],
  say: Say,
  only?: 'prompts',
): Promise<CommandInfo[]> {
  return [...(await allCommands(features)).values()]
    .filter(([{ isPrompt }]) => !only || isPrompt)
    .map(([{ name, description }]) => ({ name, description: say(description) }));
}

export async function runCommand(
  features: readonly Feature[],
  line: string,
  context: CommandContext,
): Promise<CommandResult> {
  const runShellLine = line.startsWith('!') && features.find((feature) => feature.runShellLine)?.runShellLine;

  if (runShellLine) {
    return runShellLine(context, line.slice(1).trim());
  }

  const [name, argument] = splitFirstWord(line);
  const commands = await allCommands(features);
  const [command, ...hidden] =
    commands.get(name.toLowerCase()) ??
    [...commands.values()].flat().filter(({ aliases }) => aliases?.includes(name.toLowerCase()));
  const hiddenFile = hidden.find(({ path }) => path)?.path;

  if (!command) {
    throw new BananaError('not_found', context.say('There is no command {0}. /help lists them.', name));
  }

  if (hiddenFile && !command.path) {
    context.emit(
      notice(
        'warning',
        context.say('{0} is built in. To use {1}, rename that file.', command.name, hiddenFile),
      ),
    );
  }

  const run = async (): Promise<CommandResult> => command.run(context, argument);

  return command.betweenTurns ? context.session.betweenTurns(command.name, run) : run();
}
