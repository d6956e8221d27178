import type { Client } from '../../protocol/client.ts';
import type { EngineOptions } from '../options.ts';

export function createSidecarClient(_program: string, _options: EngineOptions): Client {
  throw new Error('Not built.');
}
