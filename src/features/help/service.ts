import { docsFor } from './manual.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { HelpService } from '../../protocol/services/help.ts';
import { openWorkspace } from '../../engine/configuration/workspace.ts';
import type { ServiceContext } from '../../engine/service-loading/service.ts';

export function createService({ configuration }: ServiceContext): HelpService {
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
