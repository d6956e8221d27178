import type { Tool } from '../../agent/tool.ts';
import type { Command } from '../commands/command.ts';
import type { Feature, FeatureServices } from './feature.ts';

export function imagesFeature({ configuration }: FeatureServices): Feature {
  async function tools(): Promise<Tool[]> {
    const { settings, say } = configuration;

    return settings.imageGen?.enabled
      ? [(await import('../../extensions/images/tool.ts')).generateImageTool(settings.imageGen, say)]
      : [];
  }

  return {
    commands: async (): Promise<Command[]> => [(await import('../commands/imagegen.ts')).IMAGEGEN_COMMAND],
    attach: () => ({ tools }),
  };
}
