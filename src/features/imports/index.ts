/** Reads the files of Claude Code, Codex and Gemini CLI in place, and hands what they hold to our own loaders. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ChatCopy } from '../../agent/saved-chats/chat-store.ts';
import type { Command } from '../../engine/command.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { type ImportedChat, NOTHING_IMPORTED } from '../../engine/configuration/imported.ts';
import type { Feature, FeatureServices } from '../../engine/feature.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import type { ImportServices } from './consent.ts';
import { claudeHome, claudeStatePath, codexHome } from './homes.ts';
import { findInstructions } from './instructions.ts';
import type { Loaded } from './load.ts';

function isSwitchedOn({ settings }: Configuration): boolean {
  return settings.importOtherAgents !== false;
}

/** A few looks at the disk, so that a start with none of these files loads nothing more. */
function hasFiles({ options: { host }, origin }: Configuration): boolean {
  return [
    ...[claudeHome(host), claudeStatePath(host), codexHome(host), join(host.home, '.agents')],
    ...foldersDownTo(origin).flatMap((folder) =>
      ['.claude', '.agents', '.codex', '.mcp.json'].map((name) => join(folder, name)),
    ),
  ].some(existsSync);
}

/** Sets `configuration.imported`. */
async function importFiles(services: ImportServices): Promise<Loaded | undefined> {
  const { configuration } = services;

  if (!isSwitchedOn(configuration)) {
    configuration.imported = NOTHING_IMPORTED;

    return undefined;
  }

  const { host } = configuration.options;
  const homes = { claude: claudeHome(host), codex: codexHome(host) };
  const loaded = hasFiles(configuration) ? await (await import('./load.ts')).load(services) : undefined;

  configuration.imported = {
    ...(loaded?.usable() ?? NOTHING_IMPORTED),
    instructions: findInstructions(host, configuration.origin),
    chats: {
      list: async (): Promise<ImportedChat[]> =>
        (await import('./chats/saved.ts')).listChats(configuration, homes),
      copy: async (wanted): Promise<ChatCopy | undefined> =>
        (await import('./chats/saved.ts')).copyChat(configuration, homes, wanted),
    },
  };

  return loaded;
}

export function importsFeature(services: FeatureServices): Feature {
  const { configuration, sessions, saveSettings } = services;
  let loaded: Loaded | undefined;
  let wasOn = false;

  async function start(): Promise<void> {
    wasOn = isSwitchedOn(configuration);
    loaded = await importFiles(services);
  }

  /** Tells the open chats and the other features that what is imported has changed. */
  async function announce(): Promise<void> {
    for (const session of sessions.values()) {
      session.permissionState.rules = configuration.rules;
    }

    await saveSettings([]);
  }

  async function applyAnswers(): Promise<void> {
    configuration.imported = { ...configuration.imported, ...loaded?.usable() };
    await announce();
  }

  async function settingsChanged(): Promise<void> {
    if (isSwitchedOn(configuration) !== wasOn) {
      await start();
      await announce();
    }
  }

  const command: Command = {
    name: '/import',
    description: 'Show what is used from Claude Code and Codex; "choose" changes it',
    run: async (context, argument) =>
      (await import('./command.ts')).runImport(context, argument, loaded, applyAnswers),
  };

  return { start, settingsChanged, commands: async (): Promise<Command[]> => [command] };
}

importsFeature.configure = importFiles;
