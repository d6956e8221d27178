import type { ChatContext } from '../../engine/chat-context.ts';
import { openStore } from '../../engine/checkpoints.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { CallResults } from '../../remote/messages.ts';
import { readable } from '../../workspace/checkpoints/names.ts';
import { unifiedDiff } from '../../workspace/checkpoints/patch.ts';
import { readHistory, withStore } from '../../workspace/checkpoints/restoring.ts';

/** What one of this chat's turns changed, without the protected files. */
export async function diffOfTurn(
  { chat, configuration }: ChatContext,
  checkpoint: string,
): Promise<CallResults['diff']> {
  const store = await openStore(configuration);
  const isOurs = chat.checkpoints.some(({ id }) => id === checkpoint);
  const turn = isOurs && (await readHistory(store)).turns.find(({ id }) => id === checkpoint);

  if (!turn) {
    throw new BananaError('not_found', configuration.say("That turn's changes are no longer kept."));
  }

  const withheld = turn.changes.filter(({ name }) => store.isProtected(name));
  const shown = turn.changes.filter(({ name }) => !store.isProtected(name));

  return {
    ...(await withStore(store, () => unifiedDiff(store, shown))),
    withheld: withheld.map(({ name }) => readable(name)),
  };
}
