import type { OpenClient } from '../../protocol/client-options.ts';

export async function runAcp(
  _openClient: OpenClient,
  _options: { version: string; cwd: string },
): Promise<number> {
  throw new Error('Not built.');
}
