import type { PreparedCall, Tool } from '../../agent/tool.ts';
import type { ImageSettings } from '../../config/image-settings.ts';
import type { Say } from '../../i18n/language.ts';
import { type ImageArguments, schema } from './arguments.ts';
import description from './generate-image.md';

export function generateImageTool(settings: ImageSettings, say: Say): Tool<ImageArguments> {
  return {
    name: 'generate_image',
    action: 'Generate Image',
    description,
    schema,

    async prepare(args, { workspace }): Promise<PreparedCall> {
      return (await import('./generation.ts')).prepareGeneration(args, { workspace, settings, say });
    },
  };
}
