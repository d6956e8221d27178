/** `/diff`, the requests behind its screen, and the targets that it shares with `/review`. */
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { Browsing } from './browsing.ts';

export type { Comparison } from './comparison.ts';
export type { FileDiff } from './file-diffs.ts';

const COMMAND: Command = {
  name: '/diff',
  description: 'Keep, revert or comment on each change: of the turn, the chat, a branch or a commit',
  betweenTurns: true,
  run: async ({ session }, argument) => (await import('./plain.ts')).plainDiff(session, argument),
};

export function changesFeature(services: FeatureServices): Feature {
  const opened = new Map<string, Browsing>();

  function attach(session: ChatContext): ChatFeature {
    return {
      // A terminal that was killed never closes its screen.
      async close(): Promise<void> {
        for (const [id, browsing] of opened) {
          if (browsing.session === session) {
            opened.delete(id);
            await browsing.comparison.close();
          }
        }
      },
    };
  }

  return {
    attach,
    commands: async (): Promise<Command[]> => [COMMAND],
    services: { changes: async () => (await import('./service.ts')).createService(services, opened) },
  };
}

/** Finds the changes that a target names. */
export const loadTargets = (): Promise<typeof import('./target.ts')> => import('./target.ts');
