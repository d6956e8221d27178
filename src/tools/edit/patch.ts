import type { PreparedCall, ToolContext, ToolOutput } from '../../agent/tool.ts';
import { hashOf } from '../../workspace/files.ts';
import type { Edit } from '../patch-file.ts';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { applyEdits, type Landing, listLines } from './apply-edits.ts';
import { commitChange, declareChange, readForChange } from './change.ts';

const DRIFT = 'The file also has changes that you have not seen. Read it before relying on its other lines.';

export function preparePatch(
  target: Target,
  edits: Edit[],
  seenFiles: ToolContext['seenFiles'],
): PreparedCall {
  const before = readForChange(target);
  const planned = applyEdits(before, edits);
  const knownHash = seenFiles.get(target.path) ?? hashOf(before);

  if (planned.bytes.equals(before)) {
    throw new Error(
      `These edits leave ${target.name} as it is. Make newText differ from oldText, and quote oldText exactly.`,
    );
  }

  async function run(): Promise<ToolOutput> {
    target.confirmUnmoved();

    const current = readForChange(target);
    const hasChanged = !current.equals(before);

    // A unique match is still the place that was approved. A counted one may no longer be.
    if (hasChanged && edits.some(({ occurrence }) => occurrence !== undefined)) {
      throw new Error(
        `${target.name} changed while approval was pending, so nothing was written. Read it again.`,
      );
    }

    const { bytes, landings } = hasChanged ? applyEdits(current, edits) : planned;
    const hasDrifted = hashOf(current) !== knownHash;
    const note = commitChange(target, bytes);

    return {
      text: joinLines(`Patched ${target.name}.`, ...landings.map(describeLanding), hasDrifted && DRIFT, note),
      // After drift the old hash stays, so a whole-file write is refused until the model has read the file.
      seen: { path: target.path, hash: hasDrifted ? knownHash : hashOf(bytes) },
    };
  }

  return { ...declareChange(target, before, planned.bytes), run };
}

function describeLanding({ lines, lastLines, ignoring }: Landing, index: number): string {
  const places = lines.length > 1 ? `${lines.length} places, ` : '';
  const loosely = ignoring ? ` (matched ignoring ${ignoring}; the file's own style was kept)` : '';

  return `Edit ${index + 1}: ${places}at ${listLines(lines, lastLines)}${loosely}.`;
}
