/** The one route to restoring files: preview, confirm, recheck, write, and tell the model. */

import type { UndoResult } from '../../protocol/client.ts';
import { plural } from '../../protocol/plural.ts';
import type { Ask } from '../../protocol/questions.ts';
import type { TurnRecord } from '../../workspace/checkpoints/records.ts';
import { type Preview, previewRestore, restore } from '../../workspace/checkpoints/restoring.ts';
import type { Store } from '../../workspace/checkpoints/store.ts';
import { leaveNote } from '../checkpoints.ts';
import type { Configuration } from '../configuration.ts';
import { describeOutcome, describePreview, describeTurns, leftAlone, noteForModel } from './wording.ts';

/** A file that some program keeps writing would outdate every preview. */
const MAX_PREVIEWS = 3;

export interface UndoContext {
  configuration: Configuration;
  store: Store;
  ask: Ask;
  /** The chat whose model is told. */
  chatId: string;
}

export const DECLINED: UndoResult = { outcome: 'nothing', text: 'Nothing was changed.' };

async function choosePlan(
  { store, ask }: UndoContext,
  turns: TurnRecord[],
  preface: string,
): Promise<Preview | undefined> {
  const keeping = await previewRestore(store, turns);
  const disputed = new Set(
    keeping.conflicts.filter(({ canOverwrite }) => canOverwrite).map(({ path }) => path),
  );
  // Planned before asking, so that nothing the user has not seen can be overwritten.
  const overwriting = disputed.size > 0 ? await previewRestore(store, turns, true) : undefined;
  const [verb, opposite] = turns[0]?.undone ? ['Redo', '/undo'] : ['Undo', '/redo'];
  const isConfirmed = await ask({
    kind: 'confirm',
    title: `${verb} ${describeTurns(turns)}?`,
    details: preface + describePreview(keeping),
  });

  if (!isConfirmed || !overwriting) {
    return isConfirmed ? keeping : undefined;
  }

  const choice = await ask({
    kind: 'select',
    title: `What about the ${plural(disputed.size, 'file')} in conflict?`,
    options: [
      { value: 'keep', label: 'Keep my version' },
      { value: 'overwrite', label: 'Overwrite it', hint: `${opposite} brings it back` },
    ],
  });

  return choice === null ? undefined : choice === 'overwrite' ? overwriting : keeping;
}

/** Undoes turns that stand, or redoes turns that are undone, in the order given. */
export async function confirmAndRestore(context: UndoContext, turns: TurnRecord[]): Promise<UndoResult> {
  for (let count = 0; count < MAX_PREVIEWS; count += 1) {
    const preview = await choosePlan(
      context,
      turns,
      count > 0 ? 'Files changed after the last preview.\n' : '',
    );

    if (!preview) {
      return DECLINED;
    }

    const failures = await restore(context.store, preview);

    if (failures === 'outdated') {
      continue;
    }

    if (preview.files.length > 0) {
      leaveNote(context.configuration, context.chatId, noteForModel(preview));
    }

    return {
      outcome: failures.length > 0 ? 'failed' : leftAlone(preview).length > 0 ? 'conflicts' : 'done',
      text: describeOutcome(preview, failures),
    };
  }

  return {
    outcome: 'nothing',
    text: 'Nothing was changed, as the files keep changing. Stop what is writing to them, and try again.',
  };
}
