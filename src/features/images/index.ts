import type { Tool } from '../../agent/tool.ts';
import type { Command } from '../../engine/command.ts';
import type { Feature, FeatureServices } from '../../engine/feature.ts';

export function imagesFeature(services: FeatureServices): Feature {
  const { configuration } = services;

  async function tools(): Promise<Tool[]> {
    const { settings, say } = configuration;

    return settings.imageGen?.enabled
      ? [(await import('./tool.ts')).generateImageTool(settings.imageGen, say)]
      : [];
  }

  return {
    commands: async (): Promise<Command[]> => [(await import('./command.ts')).IMAGEGEN_COMMAND],
    services: { images: async () => (await import('./service.ts')).createService(services) },
    attach: () => ({ tools }),
  };
}
