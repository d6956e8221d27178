/** The slash commands that work without the conversation, which an external engine keeps to itself. */

import type { Command, CommandContext } from '../../engine/command.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import { basicsFeature } from '../../features/basics/index.ts';
import { permissionsFeature } from '../../features/permissions/index.ts';
import { planningFeature } from '../../features/planning/index.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import type { EngineLink } from './link.ts';
import { listSaved } from './messages.ts';

const SHARED = ['/mode', '/agent', '/plan', '/ask', '/yolo', '/clear', '/new', '/exit', '/quit'];

async function pickChat({ ask, say, replaceChat }: CommandContext, link: EngineLink): Promise<CommandResult> {
  const saved = await listSaved(link);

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

export async function sidecarCommands(services: FeatureServices, link: EngineLink): Promise<Command[]> {
  const features = [planningFeature, permissionsFeature, basicsFeature];
  const ours = await Promise.all(features.map((create) => create(services).commands?.() ?? []));
  const help = async (): Promise<CommandResult> => ({
    text: (await services.client.listCommands())
      .map(({ name, description }) => `${name.padEnd('/clear'.length)}  ${description}`)
      .join('\n'),
  });

  return [
    { name: '/help', description: 'List the commands', run: help },
    {
      name: '/chats',
      aliases: ['/sessions'],
      description: 'Resume a saved chat',
      run: (context) => pickChat(context, link),
    },
    ...ours.flat().filter(({ name }) => SHARED.includes(name)),
  ];
}
