/** The one route to restoring files: preview, confirm, recheck, write, and tell the model. */

import { leaveNote } from '../../engine/checkpoints.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { Say } from '../../i18n/language.ts';
import type { UndoResult } from '../../protocol/chat.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Ask } from '../../protocol/questions.ts';
import type { TurnRecord } from '../../workspace/checkpoints/records.ts';
import { type Preview, previewRestore, restore } from '../../workspace/checkpoints/restoring.ts';
import type { Store } from '../../workspace/checkpoints/store.ts';
import {
  backgroundPaths,
  countFiles,
  describeOutcome,
  describePreview,
  describeTurns,
  leftAlone,
  noteForModel,
  restoresNothing,
  section,
} from './wording.ts';

/** A file that some program keeps writing would outdate every preview. */
const MAX_PREVIEWS = 3;

export interface UndoContext {
  configuration: Configuration;
  store: Store;
  ask: Ask;
  /** The chat whose model is told. */
  chatId: string;
}

export function declined(say: Say): UndoResult {
  return { outcome: 'nothing', text: say('Nothing was changed.') };
}

/** Whether to undo what changed while a background command ran. Undefined when the user backs out. */
async function askAboutBackground(
  { ask, configuration: { say } }: UndoContext,
  turns: TurnRecord[],
): Promise<boolean | undefined> {
  const paths = backgroundPaths(turns);

  if (paths.length === 0) {
    return false;
  }

  const choice = await ask({
    kind: 'select',
    title: say(
      'What about the {0} that changed while a background command ran?',
      countFiles(paths.length, say),
    ),
    details: section(say('Changed between the calls, by that command or by you:'), paths).join('\n'),
    options: [
      { value: 'keep', label: say('Keep those changes') },
      { value: 'undo', label: say('Undo them too'), hint: say('{0} brings it back', '/redo') },
    ],
  });

  return choice === null ? undefined : choice === 'undo';
}

async function choosePlan(
  { store, ask, configuration: { say } }: UndoContext,
  { turns, withBackground }: Pick<Preview, 'turns' | 'withBackground'>,
  preface: string,
): Promise<Preview | undefined> {
  const keeping = await previewRestore(store, turns, { withBackground });
  const disputed = new Set(
    keeping.conflicts.filter(({ canOverwrite }) => canOverwrite).map(({ path }) => path),
  );
  // Planned before asking, so that nothing the user has not seen can be overwritten.
  const overwriting =
    disputed.size > 0 ? await previewRestore(store, turns, { withBackground, overwrite: true }) : undefined;
  const what = describeTurns(turns, say);
  const [title, opposite] = turns[0]?.undone
    ? [say('Redo {0}?', what), '/undo']
    : [say('Undo {0}?', what), '/redo'];
  const isConfirmed = await ask({
    kind: 'confirm',
    title,
    details: preface + describePreview(keeping, say),
  });

  if (!isConfirmed || !overwriting) {
    return isConfirmed ? keeping : undefined;
  }

  const choice = await ask({
    kind: 'select',
    title: say('What about the {0} in conflict?', countFiles(disputed.size, say)),
    options: [
      { value: 'keep', label: say('Keep my version') },
      { value: 'overwrite', label: say('Overwrite it'), hint: say('{0} brings it back', opposite) },
    ],
  });

  return choice === null ? undefined : choice === 'overwrite' ? overwriting : keeping;
}

/** Returns a warning if it could not. The files are restored by now, so that is no failure. */
function tellModel({ configuration, chatId }: UndoContext, preview: Preview): string[] {
  const { say } = configuration;

  try {
    // A chat that was deleted has no id.
    if (preview.files.length > 0 && chatId !== '') {
      leaveNote(configuration, chatId, noteForModel(preview));
    }

    return [];
  } catch (error) {
    return [say('The model could not be told of this, so tell it yourself. {0}', messageOf(error))];
  }
}

function outcomeOf(preview: Preview): UndoResult['outcome'] {
  return leftAlone(preview).length > 0 ? 'conflicts' : restoresNothing(preview) ? 'nothing' : 'done';
}

/** Undoes turns that stand, or redoes turns that are undone, in the order given. */
export async function confirmAndRestore(
  context: UndoContext,
  turns: TurnRecord[],
): Promise<UndoResult & { isCarriedOut?: boolean }> {
  const { say } = context.configuration;

  const withBackground = await askAboutBackground(context, turns);

  if (withBackground === undefined) {
    return declined(say);
  }

  for (let count = 0; count < MAX_PREVIEWS; count += 1) {
    const preview = await choosePlan(
      context,
      { turns, withBackground },
      count > 0 ? `${say('Files changed after the last preview.')}\n` : '',
    );

    if (!preview) {
      return declined(say);
    }

    const failures = await restore(context.store, preview);

    if (failures === 'outdated') {
      continue;
    }

    return {
      isCarriedOut: failures.length === 0,
      outcome: failures.length > 0 ? 'failed' : outcomeOf(preview),
      text: [describeOutcome(preview, failures, say), ...tellModel(context, preview)].join('\n'),
    };
  }

  return {
    outcome: 'nothing',
    text: say(
      'Nothing was changed, as the files keep changing. Stop what is writing to them, and try again.',
    ),
  };
}
