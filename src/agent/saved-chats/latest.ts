import { realpathSync } from 'node:fs';
import { tryOr } from '../../platform/fallback.ts';
import { listChats } from './list.ts';
import type { ChatSummary } from './summary.ts';

/** A chat logs its folder's real path, but the folder may since have been moved and a link left in its place. */
export function leadsTo(path: string, folders: readonly string[]): boolean {
  return folders.includes(path) || tryOr(() => folders.includes(realpathSync(path)), false);
}

/**
 * The newest chat that last worked in one of these folders, or in a worktree of one. A chat of Banana Code's
 * names no folder until it is continued, so it is nobody's latest.
 */
export function latestChatIn(directory: string, folders: readonly string[]): ChatSummary | undefined {
  return listChats(directory).find(({ workspace, origin }) =>
    [workspace, origin].some((path) => path !== undefined && leadsTo(path, folders)),
  );
}
