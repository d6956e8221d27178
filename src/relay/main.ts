import type { Host } from '../protocol/host.ts';
import type { RelayFlags } from '../server-arguments.ts';

export async function runRelay(_flags: RelayFlags, _host: Host): Promise<number> {
  throw new Error('Not built.');
}
