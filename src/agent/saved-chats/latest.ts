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
 * names no folder until it is continued, so it is nobody's latest. One with no messages, as a review leaves, comes
 * after all that have some.
 */
export function latestChatIn(directory: string, folders: readonly string[]): ChatSummary | undefined {
  const own = listChats(directory).filter(({ workspace, origin }) =>
    [workspace, origin].some((path) => path !== undefined && leadsTo(path, folders)),
  );

  return own.find(({ messageCount }) => messageCount > 0) ?? own[0];
}
