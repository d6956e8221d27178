import { resolve } from 'node:path';
import type { Effect } from '../permissions/effects.ts';
import type { Part } from '../permissions/shell/parts.ts';
import { isFile } from '../platform/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** A program that is not proved to only read, such as `chmod` or a formatter, may change the files it is given. */
function targetsOfPart(part: Part, cwd: string): string[] {
  if (part.kind === 'program' && part.conduct === 'acts') {
    return part.words
      .flatMap(({ value }, position) => (position > 0 && value ? resolve(cwd, value) : []))
      .filter(isFile);
  }

  return part.kind === 'file' && part.access === 'write' && part.path ? [part.path] : [];
}

/** The absolute paths that a call names, and may write or delete. A command may change any other too. */
export async function targetsOf(effects: readonly Effect[], workspace: Workspace): Promise<string[]> {
  const { analyse } = await import('../permissions/shell/analysis/analyse.ts');

  return effects.flatMap((effect) => {
    if (effect.kind !== 'command') {
      return effect.kind === 'write' ? effect.path : [];
    }

    const { parts, destroys } = analyse(effect.command, effect.cwd, workspace);

    return [
      ...parts.flatMap((part) => targetsOfPart(part, effect.cwd)),
      ...destroys.flatMap(({ kind, paths, search }) => (kind === 'delete' && !search ? paths : [])),
    ];
  });
}
