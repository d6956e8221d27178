import { openStore } from '../../engine/checkpoints.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import type { HunkAddress, OpenedChanges } from '../../protocol/changes.ts';
import type { Service } from '../../protocol/client/requests.ts';
import { BananaError } from '../../protocol/errors.ts';
import { Browsing } from './browsing.ts';
import { compare } from './target.ts';

export function createService(services: FeatureServices, opened: Map<string, Browsing>): Service<'changes'> {
  function find(id: string): Browsing {
    const browsing = opened.get(id);

    if (!browsing) {
      throw new BananaError('not_found', 'These changes are no longer open. Run /diff again.');
    }

    return browsing;
  }

  async function setReverted({ id, file, hunk }: HunkAddress, isReverted: boolean): Promise<void> {
    const browsing = find(id);

    await browsing.session.betweenTurns('A revert', () => browsing.setReverted(file, hunk, isReverted));
  }

  return {
    async open({ chatId, target }): Promise<OpenedChanges> {
      const session = services.session(chatId);
      const store = await openStore(session.configuration);
      const comparison = await session.betweenTurns('/diff', () => compare(session, target));
      const browsing = new Browsing(session, comparison, store);
      const id = crypto.randomUUID();

      opened.set(id, browsing);

      return { id, title: comparison.title, files: browsing.files, gaps: comparison.gaps };
    },
    hunks: async ({ id, file }) => find(id).hunks(file),
    revert: (address) => setReverted(address, true),
    putBack: (address) => setReverted(address, false),
    async close({ id }): Promise<void> {
      const browsing = opened.get(id);

      opened.delete(id);
      await browsing?.comparison.close();
    },
  };
}
