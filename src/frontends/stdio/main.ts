import type { OpenClient } from '../../protocol/client-options.ts';

export async function runCore(
  _openClient: OpenClient,
  _options: { hostLlm?: boolean; hostShell?: boolean; version: string; cwd: string },
): Promise<number> {
  throw new Error('Not built.');
}
