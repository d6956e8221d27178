import { existsSync } from 'node:fs';
import { type RunningList, sectionOf, tellChanges } from '../../agent/running-list.ts';
import type { Tool } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { messageOf } from '../../protocol/errors.ts';
import { memoryFileOf } from './file.ts';
import { UltraMemorySchedule } from './schedule.ts';
import { memoryTools } from './tools.ts';

const FACTS: RunningList = {
  heading: 'Memory',
  introduction: 'Facts about the user that were saved for every chat, each after its id.',
  removed: 'Forgotten:',
};

export function memoryFeature(services: FeatureServices): Feature {
  const { configuration } = services;
  const file = memoryFileOf(configuration);
  const schedule = new UltraMemorySchedule(services, file);
  const isOn = (): boolean => configuration.settings.useMemory !== false;
  const command: Command = {
    name: '/memory',
    description: 'View, add or delete remembered facts',
    run: async (context, argument): Promise<CommandResult> =>
      (await import('./command.ts')).runMemory(context, file, argument),
  };

  /** Undefined when the file cannot be read, which costs the turn nothing but a warning. */
  async function facts(session: ChatContext): Promise<string[] | undefined> {
    try {
      return isOn() && existsSync(file.path) ? await (await import('./store.ts')).memoryLines(file) : [];
    } catch (error) {
      session.tellOnce('warning', messageOf(error));

      return undefined;
    }
  }

  function attach(session: ChatContext): ChatFeature {
    let lastTurn: Turn | undefined;

    schedule.sessions.add(session);

    return {
      tools: (): Tool[] => (isOn() ? memoryTools(file) : []),
      sections: (): Promise<Record<string, string>> =>
        sectionOf(FACTS, session.chat, async () => (await facts(session)) ?? []),
      close: (): Promise<void> => schedule.leave(session),

      async beforeStep(turn): Promise<void> {
        const current = turn === lastTurn ? undefined : await facts(session);

        lastTurn = turn;

        if (current) {
          tellChanges(FACTS, session.chat, current);
        }
      },
    };
  }

  return {
    services: { memory: async () => (await import('./service.ts')).createService(services) },
    attach,
    commands: async (): Promise<Command[]> => [command],
    start: (): Promise<void> => schedule.followSettings(),
    settingsChanged: (): Promise<void> => schedule.followSettings(),
    close: (): Promise<void> => schedule.stop(),
  };
}
