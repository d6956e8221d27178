/** Writes reverts, and keeps those of one screen as a checkpoint, which `/undo` takes back like a turn. */
import { join } from 'node:path';
import type { Chat } from '../../agent/log/chat.ts';
import type { Say } from '../../i18n/language.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type Change, isSame, stateAt } from '../../workspace/checkpoints/entries.ts';
import { joinChanges } from '../../workspace/checkpoints/joining.ts';
import { WRITING_FILE } from '../../workspace/checkpoints/leftovers.ts';
import { nameOf, readable } from '../../workspace/checkpoints/names.ts';
import { tellNeighbours } from '../../workspace/checkpoints/neighbours.ts';
import { Planner } from '../../workspace/checkpoints/plan.ts';
import type { TurnRecord } from '../../workspace/checkpoints/records.ts';
import type { Store } from '../../workspace/checkpoints/store.ts';
import { carryOut } from '../../workspace/checkpoints/writing.ts';
import { refusal } from './reversal.ts';

export class RevertRecord {
  private id = '';

  constructor(
    private readonly store: Store,
    private readonly chat: Chat,
    private readonly say: Say,
  ) {}

  /** Merges the reverse of `changes` into the files as they are, or refuses. Call it under the store's lock. */
  async reverse(changes: readonly Change[]): Promise<Change[]> {
    const { store, say } = this;
    const planner = new Planner(store, false);
    const barred = changes.find(
      ({ name }) => store.isOffLimits(name) || !store.nameOf(join(store.root, readable(name))),
    );

    if (barred) {
      throw refusal(say, barred.name, say('undo does not cover it'));
    }

    const steps = await planner.reverse(changes);
    const [conflict] = planner.conflicts;

    if (conflict) {
      throw refusal(say, nameOf(store.root, join(store.root, conflict.path)), conflict.reason);
    }

    if (steps.length > 0) {
      await this.write(steps);
    }

    return steps;
  }

  private async write(steps: readonly Change[]): Promise<void> {
    const { store, say } = this;
    const record = this.current();
    const save = async (done: readonly Change[]): Promise<void> =>
      store.write(
        { ...record, changes: await joinChanges(store, [...record.changes, ...done]) },
        'turns',
        record.id,
      );

    // The record comes first, so that whatever a kill leaves can be undone.
    await save(steps);

    if (record.id !== this.id) {
      this.chat.append({ type: 'checkpoint', id: record.id });
      this.id = record.id;
    }

    store.write(
      steps.map(({ name }) => name),
      WRITING_FILE,
    );
    tellNeighbours(store, steps);

    const failures = await carryOut(store, steps);

    store.remove(WRITING_FILE);

    if (failures.length > 0) {
      const done = steps.filter(({ name, after }) => isSame(stateAt(store, name), after));
      const advice = done.length > 0 ? ` ${say('/undo takes back the part that was written.')}` : '';

      await save(done);

      throw new BananaError('storage', say('Could not write {0}.', failures.join(', ')) + advice);
    }
  }

  /** A record that another client has undone, or that a turn has followed, is not added to. */
  private current(): TurnRecord {
    const { store, chat, id, say } = this;
    const saved = chat.checkpoints.at(-1)?.id === id ? store.read<TurnRecord>('turns', id) : undefined;

    return saved && !saved.undone && saved.lastRestore.length === 0
      ? saved
      : {
          id: `${Date.now()}-${crypto.randomUUID().slice(0, 8)}`,
          chatId: chat.id,
          title: say('Reverts in /diff'),
          isRevert: true,
          changes: [],
          uncovered: [],
          cautions: [],
          lastRestore: [],
          underway: [],
        };
  }
}
