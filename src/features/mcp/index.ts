import { existsSync } from 'node:fs';
import { isBetaOn } from '../../config/betas.ts';
import type { Subcommand } from '../../engine/command.ts';
import type { ChatFeature, Configure, Feature, FeatureServices } from '../../engine/feature.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';
import { mcpPaths } from './paths.ts';
import type { McpService } from './service.ts';

export function mcpFeature(services: FeatureServices): Feature {
  const { configuration } = services;
  let service: McpService | undefined;
  let wasOn = false;
  let imported = '';

  async function open(): Promise<McpService> {
    const { McpService } = await import('./service.ts');

    service ??= new McpService(services);

    return service;
  }

  async function followBeta(): Promise<void> {
    const { options, directories, origin, settings } = configuration;
    const isOn = isBetaOn(settings, 'mcp_support');
    const { servers } = configuration.imported;
    const importedNow = JSON.stringify(servers);

    if (isOn === wasOn && importedNow === imported) {
      return;
    }

    wasOn = isOn;
    imported = importedNow;

    const paths = foldersDownTo(origin).flatMap((folder) => Object.values(mcpPaths(directories, folder)));

    if (!isOn) {
      await service?.close();
    } else if (service || options.mcpServers || servers.length > 0 || paths.some(existsSync)) {
      await (await open()).load(services.ask);
      void service?.connect();
    }
  }

  return {
    start: followBeta,
    settingsChanged: followBeta,
    servers: () => service?.statuses ?? [],
    commands: async () => [
      (await import('./command.ts')).mcpCommand(open),
      ...((await service?.promptCommands()) ?? []),
    ],
    suggest: async (_session, query) => service?.suggest(query) ?? [],
    resolveMention: async (name, signal) => service?.resolveMention(name, signal),
    attach: (session): ChatFeature => ({
      tools: () => service?.toolsetOf(session).tools() ?? [],
      sections: () => service?.toolsetOf(session).sections() ?? {},
      beforeStep: (turn) => service?.toolsetOf(session).giveWayTo(turn.tools),
    }),
    close: () => service?.close(),
  };
}

mcpFeature.loadSubcommand = async (configure: Configure): Promise<Subcommand> => {
  const { addMcpCommands } = await import('./arguments.ts');

  return (program, choose) => addMcpCommands(program, choose, configure);
};
