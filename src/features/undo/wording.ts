/** What the user and the model are told about an undo or a redo. */
import { type Say, sayInEnglish } from '../../i18n/language.ts';
import type { FileChange } from '../../protocol/receipt.ts';
import type { Conflict } from '../../workspace/checkpoints/plan.ts';
import type { TurnRecord } from '../../workspace/checkpoints/records.ts';
import type { Preview } from '../../workspace/checkpoints/restoring.ts';

const MAX_LISTED = 40;
const MAX_EXCERPT_LINES = 20;
const MAX_EXCERPT_COLUMNS = 200;

export function section(heading: string, items: readonly string[]): string[] {
  const unlisted = items.length > MAX_LISTED ? [`… and ${items.length - MAX_LISTED} more`] : [];
  const lines = [...items.slice(0, MAX_LISTED), ...unlisted].map((item) => `  ${item}`);

  return items.length === 0 ? [] : [heading, ...lines];
}

/** A name with a line break in it must not pass for two items. */
function quoted(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}

function describeFile({ path, added, removed }: FileChange): string {
  return `${quoted(path)} (${added === null ? 'binary' : `+${added} -${removed}`})`;
}

export function describeTurns(turns: readonly TurnRecord[], say: Say): string {
  return turns.length === 1 ? `"${turns[0]?.title}"` : say('{0} turns', turns.length);
}

export function countFiles(count: number, say: Say): string {
  return count === 1 ? say('1 file') : say('{0} files', count);
}

function describeConflict({ path, reason, excerpt }: Conflict): string {
  const lines = (excerpt?.split(/\r?\n/) ?? []).map((line) => line.slice(0, MAX_EXCERPT_COLUMNS));
  const shown = lines.length > MAX_EXCERPT_LINES ? [...lines.slice(0, MAX_EXCERPT_LINES), '…'] : lines;

  return [`${quoted(path)}: ${reason}`, ...shown].join('\n    ');
}

export function backgroundPaths(turns: readonly TurnRecord[]): string[] {
  return [...new Set(turns.flatMap(({ undone, background }) => (undone ? [] : (background?.paths ?? []))))];
}

/** What the turns changed, or may have, and this restore leaves as it is. */
function notCovered({ turns, withBackground }: Preview, say: Say): string[] {
  const kept = withBackground ? [] : backgroundPaths(turns);

  return [
    ...new Set(turns.flatMap(({ uncovered }) => uncovered)),
    ...kept.map((path) => say('{0} (changed while a background command ran)', quoted(path))),
  ];
}

/** For an undo of turns that changed only what undo does not cover. */
export function restoresNothing({ turns, steps }: Preview): boolean {
  return turns.every(({ undone, changes }) => !undone && changes.length === 0) && steps.flat().length === 0;
}

export function describePreview(preview: Preview, say: Say): string {
  const { turns, files, folders, merged, conflicts } = preview;
  const isMerged = new Set(merged);
  const verbs = { added: say('create'), modified: say('change'), deleted: say('delete') };
  const actions = [
    ...files.map(
      (file) =>
        `${verbs[file.change]} ${describeFile(file)}${isMerged.has(file.path) ? `, ${say('keeping later edits')}` : ''}`,
    ),
    ...(files.length === 0 ? folders.map((folder) => say('restore the state of {0}/', folder)) : []),
  ];

  return [
    ...(actions.length + conflicts.length === 0 ? [say('No file needs to change.')] : []),
    ...section(say('This will:'), actions),
    ...section(say('In conflict:'), conflicts.map(describeConflict)),
    ...section(say('Not covered:'), notCovered(preview, say)),
    ...new Set(turns.flatMap(({ cautions }) => cautions)),
    say(
      'Never covered: ignored dependency and build folders, oversized files, anything outside the project, and git data such as commits.',
    ),
  ].join('\n');
}

export function leftAlone({ conflicts, overwrite }: Preview): string[] {
  return [
    ...new Set(conflicts.filter(({ canOverwrite }) => !(overwrite && canOverwrite)).map(({ path }) => path)),
  ];
}

export function describeOutcome(preview: Preview, failures: readonly string[], say: Say): string {
  const { turns, files } = preview;
  const isRedo = turns[0]?.undone;
  const what = describeTurns(turns, say);
  const count = countFiles(files.length, say);

  if (failures.length > 0) {
    return [
      ...section(
        isRedo
          ? say('Redid only part of {0}. Could not write:', what)
          : say('Undid only part of {0}. Could not write:', what),
        failures,
      ),
      say('Mend that, and run the same command again.'),
    ].join('\n');
  }

  const lost = isRedo ? [] : section(say('Not restored:'), notCovered(preview, say));

  if (restoresNothing(preview)) {
    return [
      say('Nothing that {0} changed can be restored.', what),
      ...lost,
      say('Undo again to go further back.'),
    ].join('\n');
  }

  return [
    isRedo ? say('Redid {0}: {1} changed.', what, count) : say('Undid {0}: {1} changed.', what, count),
    ...lost,
    ...section(say('In conflict, and left alone:'), leftAlone(preview)),
  ].join('\n');
}

export function noteForModel({ turns, files }: Preview): string {
  const action = turns[0]?.undone ? 'brought back (redid)' : 'undid';
  const paths = files.map(({ path, change }) => `${quoted(path)} (${change})`);

  return [
    `The user ${action} the file changes of ${describeTurns(turns, sayInEnglish)}.`,
    ...section('Read these again before you rely on them:', paths),
  ].join('\n');
}
