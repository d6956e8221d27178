import { IMAGE_DEFAULTS } from '../../config/image-settings.ts';
import { maskSecrets } from '../../config/masking.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import type { ImageModels, Service } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import { listModels, rootOf } from './server.ts';

export function createService({ configuration }: FeatureServices): Service<'images'> {
  return {
    async models({ baseUrl }, signal): Promise<ImageModels> {
      const saved = configuration.settings.imageGen?.baseUrl ?? IMAGE_DEFAULTS.baseUrl;
      // A client may send back the address as it read it, with its secret masked.
      const root = rootOf(!baseUrl || baseUrl === maskSecrets(saved, 'imageGen.baseUrl') ? saved : baseUrl);

      if (!root) {
        throw new BananaError(
          'invalid_input',
          configuration.say('That is not a URL. Give one such as {0}.', IMAGE_DEFAULTS.baseUrl),
        );
      }

      return {
        baseUrl: maskSecrets(root.href.replace(/\/$/, ''), 'imageGen.baseUrl') as string,
        models: await listModels({ root, env: configuration.options.host.env, signal }),
      };
    },
  };
}
