/** What the user and the model are told about an undo or a redo. */
import { plural } from '../../protocol/plural.ts';
import type { FileChange } from '../../protocol/receipt.ts';
import type { Conflict } from '../../workspace/checkpoints/plan.ts';
import type { TurnRecord } from '../../workspace/checkpoints/records.ts';
import type { Preview } from '../../workspace/checkpoints/restoring.ts';

const MAX_LISTED = 40;
const MAX_EXCERPT_LINES = 20;
const MAX_EXCERPT_COLUMNS = 200;

const NEVER_COVERED =
  'Never covered: ignored or oversized files that a command changed, anything outside the workspace, and git data such as commits.';

const VERBS = { added: 'create', modified: 'change', deleted: 'delete' };

export function section(heading: string, items: readonly string[]): string[] {
  const unlisted = items.length > MAX_LISTED ? [`… and ${items.length - MAX_LISTED} more`] : [];
  const lines = [...items.slice(0, MAX_LISTED), ...unlisted].map((item) => `  ${item}`);

  return items.length === 0 ? [] : [heading, ...lines];
}

/** A name with a line break in it must not pass for two items. */
function quoted(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}

export function describeFile({ path, added, removed }: FileChange): string {
  return `${quoted(path)} (${added === null ? 'binary' : `+${added} -${removed}`})`;
}

export function describeTurns(turns: readonly TurnRecord[]): string {
  return turns.length === 1 ? `"${turns[0]?.title}"` : plural(turns.length, 'turn');
}

function describeConflict({ path, reason, excerpt }: Conflict): string {
  const lines = (excerpt?.split(/\r?\n/) ?? []).map((line) => line.slice(0, MAX_EXCERPT_COLUMNS));
  const shown = lines.length > MAX_EXCERPT_LINES ? [...lines.slice(0, MAX_EXCERPT_LINES), '…'] : lines;

  return [`${quoted(path)}: ${reason}`, ...shown].join('\n    ');
}

export function describePreview({ turns, files, folders, merged, conflicts }: Preview): string {
  const isMerged = new Set(merged);
  const actions = [
    ...files.map(
      (file) =>
        `${VERBS[file.change]} ${describeFile(file)}${isMerged.has(file.path) ? ', keeping later edits' : ''}`,
    ),
    ...(files.length === 0 ? folders.map((folder) => `restore the state of ${folder}/`) : []),
  ];

  return [
    ...(actions.length + conflicts.length === 0 ? ['No file needs to change.'] : []),
    ...section('This will:', actions),
    ...section('In conflict:', conflicts.map(describeConflict)),
    ...section('Not covered:', [...new Set(turns.flatMap(({ uncovered }) => uncovered))]),
    ...new Set(turns.flatMap(({ cautions }) => cautions)),
    NEVER_COVERED,
  ].join('\n');
}

export function leftAlone({ conflicts, overwrite }: Preview): string[] {
  return [
    ...new Set(conflicts.filter(({ canOverwrite }) => !(overwrite && canOverwrite)).map(({ path }) => path)),
  ];
}

export function describeOutcome(preview: Preview, failures: readonly string[]): string {
  const { turns, files } = preview;
  const verb = turns[0]?.undone ? 'Redid' : 'Undid';

  if (failures.length > 0) {
    return [
      ...section(`${verb} only part of ${describeTurns(turns)}. Could not write:`, failures),
      'Mend that, and run the same command again.',
    ].join('\n');
  }

  return [
    `${verb} ${describeTurns(turns)}: ${plural(files.length, 'file')} changed.`,
    ...section('In conflict, and left alone:', leftAlone(preview)),
  ].join('\n');
}

export function noteForModel({ turns, files }: Preview): string {
  const action = turns[0]?.undone ? 'brought back (redid)' : 'undid';
  const paths = files.map(({ path, change }) => `${quoted(path)} (${change})`);

  return [
    `The user ${action} the file changes of ${describeTurns(turns)}.`,
    ...section('Read these again before you rely on them:', paths),
  ].join('\n');
}
