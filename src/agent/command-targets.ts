import type { Effect } from '../permissions/effects.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** The absolute paths that a call says it will write or delete. A command may change any other too. */
export async function targetsOf(effects: readonly Effect[], workspace: Workspace): Promise<string[]> {
  const { analyse } = await import('../permissions/shell/analyse.ts');

  return effects.flatMap((effect) => {
    if (effect.kind !== 'command') {
      return effect.kind === 'write' ? effect.path : [];
    }

    const { parts, destroys } = analyse(effect.command, effect.cwd, workspace);

    return [
      ...parts.flatMap((part) => (part.kind === 'file' && part.access === 'write' && part.path) || []),
      ...destroys.flatMap(({ kind, paths, search }) => (kind === 'delete' && !search ? paths : [])),
    ];
  });
}
