import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { concealKeys } from '../agent/secrets/concealment.ts';
import { maskSecrets } from '../config/masking.ts';
import { loadWithoutAsking } from '../engine/configuration/configuration.ts';
import { knownKeys } from '../engine/configuration/keys.ts';
import type { EngineOptions } from '../engine/configuration/options.ts';
import { findDirectories } from '../platform/environment.ts';

const MAX_CHARACTERS = 16 * 1024 * 1024;

export interface RunLogFile {
  add(text: string | Uint8Array): void;
  close(): void;
}

function pathOf({ host, commandName }: EngineOptions, startedAt: Date): string {
  const { data } = findDirectories(host);
  const local = new Date(startedAt.getTime() - startedAt.getTimezoneOffset() * 60_000).toISOString();
  const stamp = local.slice(0, 19).replace(/[-:]/g, '').replace('T', '-');

  return join(commandName === 'banya' ? join(dirname(data), 'banya') : data, 'logs', `sidecar-${stamp}.log`);
}

/** Undefined when the settings cannot be read. Nothing is logged then, since a key in them could not be hidden. */
function keysOf(options: EngineOptions): Promise<string[] | undefined> {
  return loadWithoutAsking(options, () => {})
    .then(knownKeys)
    .catch(() => undefined);
}

/** Writes whole lines, so that a key that comes in two pieces is still hidden. It never throws. */
export async function openRunLog(options: EngineOptions, startedAt: Date): Promise<RunLogFile> {
  const path = pathOf(options, startedAt);
  const keys = await keysOf(options);
  const decoder = new TextDecoder();
  let room = MAX_CHARACTERS;
  let unfinished = '';

  function write(text: string): void {
    if (!keys || text === '') {
      return;
    }

    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      appendFileSync(path, String(maskSecrets(concealKeys(text, keys))), { mode: 0o600 });
    } catch {
      // The one place left to report this is the screen that the log keeps clean.
    }
  }

  return {
    add(piece): void {
      if (room <= 0) {
        return;
      }

      const text = typeof piece === 'string' ? piece : decoder.decode(piece, { stream: true });
      const end = text.lastIndexOf('\n') + 1;

      room -= text.length;

      if (end > 0) {
        write(unfinished + text.slice(0, end));
        unfinished = '';
      }

      unfinished = room > 0 ? unfinished + text.slice(end) : '[The log is full. The rest is left out.]\n';
    },
    close: (): void => write(unfinished),
  };
}
