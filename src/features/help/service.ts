import { openWorkspace } from '../../engine/configuration/workspace.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import type { Service } from '../../protocol/client/requests.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { docsFor } from './manual.ts';

export function createService({ configuration }: FeatureServices): Service<'help'> {
  return {
    async docs(): Promise<string> {
      const workspace = openWorkspace(configuration, 'help');

      try {
        return docsFor(workspace);
      } catch (error) {
        throw error instanceof BananaError
          ? error
          : new BananaError('storage', `Cannot read BANANA.md: ${messageOf(error)}.`);
      } finally {
        await workspace.close();
      }
    },
  };
}
