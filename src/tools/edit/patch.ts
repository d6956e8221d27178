import { isUtf8 } from 'node:buffer';
import type { PreparedCall, TextChange, ToolContext, ToolOutput } from '../../agent/tool.ts';
import { hashOf, statusOf } from '../../platform/files.ts';
import { encodingOf } from '../encoding.ts';
import { isNotebookPath } from '../reading/file-kind.ts';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { applyEdits, type Landing, listLines } from './apply-edits.ts';
import { commitChange, declareChange, type Editable, readForChange, requireStillNotebook } from './change.ts';
import type { Edit } from './edits.ts';
import { prepareOverwrite } from './overwrite.ts';

const DRIFT = 'The file also has changes that you have not seen. Read it before relying on its other lines.';

interface Patched {
  text: Buffer;
  /** Where the edits landed, in words for the model. */
  report: string[];
  /** The text that the edits were applied to, where that is not the file's own. */
  sources?: Pick<TextChange, 'before' | 'after'>;
}

export async function preparePatch(
  target: Target,
  { edits, encoding: label }: { edits: Edit[]; encoding?: string },
  seenFiles: ToolContext['seenFiles'],
): Promise<PreparedCall> {
  const [first, second] = edits;

  if (first?.oldText === '' && !second && !statusOf(target.path)?.size) {
    return prepareCreation(target, first.newText, label);
  }

  const encoding = await encodingOf(label, target.name);
  const patch = label === undefined && isNotebookPath(target.path) ? await notebookPatcher() : patchText;
  const before = readForChange(target, encoding);
  const planned = patch(before.text, edits);
  const knownHash = seenFiles.get(target.path) ?? before.hash;

  function toBytes(file: Editable, text: Buffer): Buffer {
    // Some encodings have two spellings of one character, and only one of them is ever written.
    if (encoding && hashOf(encoding.fromUtf8(file.text)) !== file.hash) {
      throw new Error(
        `Writing ${target.name} as ${label} would change bytes outside the edits. Name its encoding more exactly, or leave encoding out and patch ASCII text.`,
      );
    }

    return encoding?.fromUtf8(text) ?? text;
  }

  if (planned.text.equals(before.text)) {
    throw new Error(
      `These edits leave ${target.name} as it is. Make newText differ from oldText, and quote oldText exactly.`,
    );
  }

  const plannedBytes = toBytes(before, planned.text);

  await requireStillNotebook(target, before.text, planned.text);

  async function run(): Promise<ToolOutput> {
    target.confirmUnmoved();

    const current = readForChange(target, encoding);
    const hasChanged = current.hash !== before.hash;

    // A unique match is still the place that was approved. A counted one may no longer be.
    if (hasChanged && edits.some(({ occurrence }) => occurrence !== undefined)) {
      throw new Error(
        `${target.name} changed while approval was pending, so nothing was written. Read it again.`,
      );
    }

    const { text, report } = hasChanged ? patch(current.text, edits) : planned;
    const bytes = hasChanged ? toBytes(current, text) : plannedBytes;
    const hasDrifted = current.hash !== knownHash;
    const note = commitChange(target, bytes);

    return {
      text: joinLines(`Patched ${target.name}.`, ...report, hasDrifted && DRIFT, note),
      // After drift the old hash stays, so a whole-file write is refused until the model has read the file.
      seen: { path: target.path, hash: hasDrifted ? knownHash : hashOf(bytes) },
    };
  }

  return { ...declareChange(target, before, planned.text, planned.sources), run };
}

/** Claude and Gemini make a file, or fill an empty one, by replacing nothing in it. */
async function prepareCreation(target: Target, content: string, encoding?: string): Promise<PreparedCall> {
  const { path, name: filepath } = target;

  return {
    ...(await prepareOverwrite(target, content, encoding)),
    parts: [
      { name: 'patch_file', path, args: { filepath, edits: [{ oldText: '', newText: content }] } },
      { name: 'write_file', path, args: { filepath, content } },
    ],
  };
}

function patchText(text: Buffer, edits: Edit[]): Patched {
  const { bytes, landings } = applyEdits(text, edits);

  return { text: bytes, report: landings.map(describeLanding) };
}

/** Edits go to the cells' sources. Those that quote the JSON itself go to that. */
export async function notebookPatcher(): Promise<typeof patchText> {
  const { parseNotebook } = await import('../notebook-cells.ts');
  const { patchNotebook } = await import('./notebook.ts');

  return (bytes, edits): Patched => {
    const json = bytes.toString();
    const notebook = isUtf8(bytes) ? parseNotebook(json) : undefined;
    const quotesJson = ({ oldText }: Edit): boolean =>
      oldText.includes('"') &&
      json.includes(oldText) &&
      !notebook?.cells.some(({ source }) => source.includes(oldText));

    if (!notebook || edits.some(quotesJson)) {
      return patchText(bytes, edits);
    }

    const { text, sources, changed } = patchNotebook(json, notebook, edits);
    const cells = changed.length > 0 ? `Changed or added: cell ${changed.join(', ')}. ` : '';

    return {
      text: Buffer.from(text),
      sources,
      report: [`${cells}Nothing was run, so outputs are as they were.`],
    };
  };
}

function describeLanding({ lines, lastLines, ignoring }: Landing, index: number): string {
  const places = lines.length > 1 ? `${lines.length} places, ` : '';
  const loosely = ignoring ? ` (matched ignoring ${ignoring}; the file's own style was kept)` : '';

  return `Edit ${index + 1}: ${places}at ${listLines(lines, lastLines)}${loosely}.`;
}
