import type { EngineOptions } from './options.ts';

export async function inWorktree(
  _options: EngineOptions,
  _tell: (text: string) => void,
  _work: (options: EngineOptions) => Promise<number>,
  _resume?: string | true,
): Promise<number> {
  throw new Error('Not built.');
}
