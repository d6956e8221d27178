import { type RunningList, sectionOf, tellChanges } from '../../agent/running-list.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';

const FILES: RunningList = {
  heading: 'Workspace files',
  introduction: 'Ignored files are left out, and … stands for more in that folder.',
  removed: 'Gone, or no longer listed:',
};

export function workspaceFeedFeature({ configuration }: Pick<FeatureServices, 'configuration'>): Feature {
  return {
    attach({ chat, workspace }): ChatFeature {
      let lastTurn: Turn | undefined;

      async function files(): Promise<string[]> {
        return configuration.settings.autoFeedWorkspace
          ? (await import('../../workspace/listing/listing.ts')).listWorkspace(workspace)
          : [];
      }

      return {
        sections: (): Promise<Record<string, string>> => sectionOf(FILES, chat, files),

        async beforeStep(turn): Promise<void> {
          if (turn !== lastTurn && configuration.settings.autoFeedWorkspace) {
            lastTurn = turn;
            tellChanges(FILES, chat, await files());
          }
        },
      };
    },
  };
}
