/** Keeps the model's picture of a file true when a hook, such as a formatter, rewrites what it has just written. */
import { readFileSync } from 'node:fs';
import { createPatch, OMIT_HEADERS } from 'diff';
import type { ToolOutput } from '../../agent/tool.ts';
import type { Turn, WatchedCall } from '../../agent/turn.ts';
import { hashOf } from '../../platform/files.ts';
import { displayPath } from '../../platform/paths.ts';

const MAX_DIFF_CHARACTERS = 8000;
const DIFF_OPTIONS = { context: 1, timeout: 500, headerOptions: OMIT_HEADERS };

function bytesAt(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

/** Call it before the hooks, and what it returns after them. */
export function watchForRewrite(
  { workspace }: Turn,
  { prepared }: WatchedCall,
  { seen }: ToolOutput,
): (output: ToolOutput) => ToolOutput {
  const before = seen && prepared.effects.some(({ kind }) => kind === 'write') && bytesAt(seen.path);

  return (output): ToolOutput => {
    const after = before && bytesAt(seen.path);

    if (!after || after.equals(before)) {
      return output;
    }

    const name = displayPath(workspace, seen.path);
    const diff = createPatch(name, before.toString(), after.toString(), undefined, undefined, DIFF_OPTIONS);
    const shown =
      !diff || diff.length > MAX_DIFF_CHARACTERS ? ' Read it again before you patch it.' : `\n${diff}`;

    return {
      ...output,
      text: `${output.text}\n\nA hook then changed ${name}.${shown}`,
      // Changes that the model had not seen before the hook still stand in the way of an overwrite.
      seen: hashOf(before) === seen.hash ? { path: seen.path, hash: hashOf(after) } : seen,
    };
  };
}
