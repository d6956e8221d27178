import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from '../../engine/command.ts';
import type { Feature } from '../../engine/feature.ts';
import type { PluginServices } from './host.ts';
import type { StartedPlugins } from './start.ts';

export function pluginsFeature(services: PluginServices): Feature {
  let started: StartedPlugins | undefined;

  const manage: Command = {
    name: '/plugin',
    description: 'Add, remove or list npm plugins',
    run: async (context, argument) =>
      (await import('./manage-command.ts')).managePlugins(context, argument, started?.plugins ?? []),
  };

  return {
    async start(): Promise<void> {
      if (existsSync(join(services.configuration.directories.config, 'plugins.json'))) {
        started = await (await import('./start.ts')).startPlugins(services);
      }
    },
    commands: async () => [manage, ...((await started?.commands?.()) ?? [])],
    attach: (session) => started?.attach?.(session) ?? {},
    close: () => started?.close?.(),
  };
}
