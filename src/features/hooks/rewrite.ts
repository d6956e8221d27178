import { readFileSync } from 'node:fs';
import { createPatch, OMIT_HEADERS } from 'diff';
import type { ToolOutput } from '../../agent/tool.ts';
import type { Turn, WatchedCall } from '../../agent/turn.ts';
import { tryOr } from '../../platform/fallback.ts';
import { hashOf } from '../../platform/files.ts';
import { displayPath } from '../../platform/paths.ts';

const MAX_DIFF_CHARACTERS = 8000;
const DIFF_OPTIONS = { context: 1, timeout: 500, headerOptions: OMIT_HEADERS };

const bytesAt = (path: string): Buffer | undefined => tryOr(() => readFileSync(path), undefined);

/**
 * Tells the model when a hook, such as a formatter, rewrites a file that it has just written. Call it before
 * the hooks, and what it returns after them.
 */
export function watchForRewrite(
  { workspace }: Turn,
  { prepared }: WatchedCall,
  { seen, wrote = seen ? [seen] : [] }: ToolOutput,
): (output: ToolOutput) => ToolOutput {
  const written = prepared.effects.some(({ kind }) => kind === 'write') ? wrote : [];
  const files = written.map((version) => ({ version, before: bytesAt(version.path) }));

  return (output): ToolOutput => {
    const texts = [output.text];
    const versions = files.map(({ version, before }) => {
      const after = before && bytesAt(version.path);

      if (!after || after.equals(before)) {
        return version;
      }

      const name = displayPath(workspace, version.path);
      const diff = createPatch(name, before.toString(), after.toString(), undefined, undefined, DIFF_OPTIONS);
      const shown =
        !diff || diff.length > MAX_DIFF_CHARACTERS ? ' Read it again before you patch it.' : `\n${diff}`;

      texts.push(`A hook then changed ${name}.${shown}`);

      // Changes that the model had not seen before the hook still stand in the way of an overwrite.
      return hashOf(before) === version.hash ? { path: version.path, hash: hashOf(after) } : version;
    });

    return texts.length === 1
      ? output
      : {
          ...output,
          text: texts.join('\n\n'),
          ...(output.wrote ? { wrote: versions } : { seen: versions[0] }),
        };
  };
}
