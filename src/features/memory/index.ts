import { existsSync } from 'node:fs';
import { type RunningList, sectionOf, tellChanges } from '../../agent/running-list.ts';
import type { Tool } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { messageOf } from '../../protocol/errors.ts';
import { memoryFileOf, projectMemoryPaths } from './file.ts';
import type { MemoryFile } from './store.ts';
import { memoryTools } from './tools.ts';
import type { UltraMemory } from './ultra-memory.ts';

const FACTS: RunningList = {
  heading: 'Memory',
  introduction: 'Facts about the user that were saved for every chat, each after its id.',
  removed: 'Forgotten:',
};

const PROJECT_FACTS: RunningList = {
  heading: 'Project memory',
  introduction: 'Facts about this project, from .banana/project-memory.json.',
  removed: 'Forgotten:',
};

const INTERVAL_MS = 60_000;

/** Runs UltraMemory while it is switched on. While it is off there is no timer, and none of its code loads. */
class UltraMemorySchedule {
  /** The chats that are open in this process, and so can only be written through their sessions. */
  readonly sessions = new Set<ChatContext>();

  private timer: NodeJS.Timeout | undefined;
  private job: UltraMemory | undefined;
  /** Whether it has been off in this run, so that being on is news. */
  private wasOff = false;

  constructor(
    private readonly services: FeatureServices,
    private readonly file: MemoryFile,
  ) {}

  async followSettings(): Promise<void> {
    const { settings, options } = this.services.configuration;

    if (!settings.useUltraMemory || settings.useMemory === false || !options.interactive) {
      this.wasOff = true;
      await this.stop();
    } else if (!this.timer) {
      this.timer = setInterval(() => void this.startRound(), INTERVAL_MS).unref();

      if (this.wasOff || Number.isNaN(Date.parse(settings.ultraMemoryEnabledAt ?? ''))) {
        await this.markEnabled();
      }
    }
  }

  async leave(session: ChatContext): Promise<void> {
    this.sessions.delete(session);
    await this.job?.letGoOf(session);
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    await this.job?.stopRound();
  }

  private async markEnabled(): Promise<void> {
    const { configuration, emit } = this.services;

    await configuration
      .save([[['ultraMemoryEnabledAt'], new Date().toISOString()]])
      .catch((error) => emit({ type: 'notice', level: 'warning', text: messageOf(error) }));
  }

  private async startRound(): Promise<void> {
    const { UltraMemory } = await import('./ultra-memory.ts');

    if (this.timer) {
      this.job ??= new UltraMemory(this.services, this.file, this.sessions);
      this.job.startRound();
    }
  }
}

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

  /** A file that cannot be read is passed over, with a warning. */
  async function projectFacts(session: ChatContext): Promise<string[]> {
    const lines: string[] = [];

    for (const path of isOn() ? projectMemoryPaths(configuration) : []) {
      try {
        lines.push(...(await (await import('./store.ts')).projectMemoryLines({ ...file, path })));
      } catch (error) {
        session.tellOnce('warning', messageOf(error));
      }
    }

    return [...new Set(lines)].filter(Boolean);
  }

  function attach(session: ChatContext): ChatFeature {
    let lastTurn: Turn | undefined;

    schedule.sessions.add(session);

    return {
      tools: (): Tool[] => (isOn() ? memoryTools(file) : []),
      sections: async (): Promise<Record<string, string>> => ({
        ...(await sectionOf(FACTS, session.chat, async () => (await facts(session)) ?? [])),
        ...(await sectionOf(PROJECT_FACTS, session.chat, () => projectFacts(session))),
      }),
      close: (): Promise<void> => schedule.leave(session),

      async beforeStep(turn): Promise<void> {
        if (turn === lastTurn) {
          return;
        }

        const current = await facts(session);

        lastTurn = turn;
        tellChanges(PROJECT_FACTS, session.chat, await projectFacts(session));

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
