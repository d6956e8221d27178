import type { OpenClient } from '../../protocol/client-options.ts';

export async function runApi(
  _openClient: OpenClient,
  _options: {
    api?: string | true;
    host?: string;
    expose?: boolean;
    auth: boolean;
    version: string;
    cwd: string;
    configDirectory: string;
  },
): Promise<number> {
  throw new Error('Not built.');
}
