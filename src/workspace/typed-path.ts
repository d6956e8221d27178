import { isPresent, resolvePath, spelledAsOnDisk } from '../platform/paths.ts';
import type { Workspace } from './workspace.ts';

export function unquoted(argument: string): string {
  return argument.replace(/^(["'])(.*)\1$/s, '$2');
}

/** The path that a command's argument names, as people type or drop one: quoted, escaped, or after an `@`. */
export function typedPath(workspace: Workspace, argument: string): string {
  const bare = unquoted(argument.replace(/^@/, '')).replace(/\\(.)/g, '$1');
  const asTyped = resolvePath(workspace, spelledAsOnDisk(workspace, unquoted(argument)));

  return isPresent(asTyped) ? asTyped : resolvePath(workspace, spelledAsOnDisk(workspace, bare));
}
