/** The slash commands that work without the conversation, which an external engine keeps to itself. */

import type { Command, CommandContext } from '../../engine/command.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { basicsFeature } from '../../features/basics/index.ts';
import { permissionsFeature } from '../../features/permissions/index.ts';
import { planningFeature } from '../../features/planning/index.ts';
import type { CommandInfo, CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { WireSession } from '../../protocol/stdio-wire.ts';

const SHARED = ['/mode', '/agent', '/plan', '/ask', '/yolo', '/clear', '/exit', '/quit'];

type SavedSessions = () => Promise<WireSession[]>;

async function pickChat(
  { ask, say, replaceChat }: CommandContext,
  saved: WireSession[],
): Promise<CommandResult> {
  if (saved.length === 0) {
    return { text: say('There are no saved chats yet.') };
  }

  const id = await ask({
    kind: 'select',
    title: say('Saved chats'),
    options: saved.map(({ session_id: value, title, preview, updated_at: hint }) => ({
      value,
      label: title || preview || value,
      hint,
    })),
  });

  return id === null ? {} : { opened: await replaceChat(id) };
}

async function allCommands(services: FeatureServices, saved: SavedSessions): Promise<Command[]> {
  const features = [planningFeature, permissionsFeature, basicsFeature];
  const ours = await Promise.all(features.map((create) => create(services).commands?.() ?? []));
  const help = async (): Promise<CommandResult> => ({
    text: (await describeCommands(services))
      .map(({ name, description }) => `${name.padEnd('/clear'.length)}  ${description}`)
      .join('\n'),
  });

  return [
    { name: '/help', description: 'List the commands', run: help },
    {
      name: '/chats',
      description: 'Resume a saved chat',
      run: async (context) => pickChat(context, await saved()),
    },
    ...ours.flat().filter(({ name }) => SHARED.includes(name)),
  ];
}

export async function describeCommands(services: FeatureServices): Promise<CommandInfo[]> {
  return (await allCommands(services, async () => [])).map(({ name, description }) => ({
    name,
    description: services.configuration.say(description),
  }));
}

export async function runCommand(
  services: FeatureServices,
  line: string,
  context: CommandContext,
  saved: SavedSessions,
): Promise<CommandResult> {
  const [name = ''] = line.trim().split(/\s/, 1);
  const command = (await allCommands(services, saved)).find(
    (candidate) => candidate.name === name.toLowerCase(),
  );

  if (!command) {
    throw new BananaError(
      'not_found',
      context.say('There is no command {0} with an external engine. /help lists them.', name),
    );
  }

  return command.run(context, line.trim().slice(name.length).trim());
}
