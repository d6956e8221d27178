import { openStore } from '../../engine/checkpoints.ts';
import { loadWithoutAsking } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { Questions } from '../../engine/questions.ts';
import type { UndoResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Answer, Question } from '../../protocol/questions.ts';
import { changedAnything } from '../../workspace/checkpoints/records.ts';
import { readHistory } from '../../workspace/checkpoints/restoring.ts';
import { confirmAndRestore } from './dialogue.ts';

/** Undoes the workspace's latest turn that still stands, whichever chat it was in. Needs no model. */
export async function undoLatest(
  options: EngineOptions,
  answer: (question: Question) => Promise<Answer>,
): Promise<UndoResult> {
  const questions = new Questions((event) => {
    if (event.type === 'question') {
      void answer(event.question).then((given) => questions.answer(event.question.id, given));
    }
  });
  const ask = questions.asker(new AbortController().signal);

  // No setting bears on undo, so neither do the warnings about them.
  const configuration = await loadWithoutAsking(options, () => {});
  const store = await openStore(configuration);
  const { turns, running } = await readHistory(store);
  const turn = turns.findLast((record) => !record.undone && changedAnything(record));

  if (running.length > 0) {
    throw new BananaError('busy', `A turn is running in ${store.root}. Stop it or let it end, then undo.`);
  }

  if (!turn) {
    return { outcome: 'nothing', text: `There is nothing to undo in ${store.root}.` };
  }

  const { outcome, text } = await confirmAndRestore({ configuration, store, ask, chatId: turn.chatId }, [
    turn,
  ]);

  return { outcome, text };
}
