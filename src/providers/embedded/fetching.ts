/** What installing the runtime and downloading weights have in common. */
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BananaError, systemCodeOf } from '../../protocol/errors.ts';

const STALE_LOCK_MS = 10_000;
const POLL_MS = 200;

export interface SupplyProgress {
  label: string;
  doneBytes?: number;
  totalBytes?: number;
}

export interface FetchOptions {
  signal: AbortSignal;
  onProgress(progress: SupplyProgress): void;
}

/** Runs `work` once no other process is working on `path`. Its signal also aborts if the lock is lost. */
export async function exclusively(
  path: string,
  { signal, onProgress }: FetchOptions,
  work: (options: FetchOptions) => Promise<void>,
): Promise<void> {
  const { lock } = (await import('proper-lockfile')).default;
  const loss = new AbortController();
  const onCompromised = (): void =>
    loss.abort(new BananaError('storage', `Another process took over ${path}. Try again to carry on.`));
  let release: (() => Promise<void>) | undefined;

  await mkdir(dirname(path), { recursive: true });

  for (let attempt = 0; !release; attempt += 1) {
    signal.throwIfAborted();

    try {
      release = await lock(path, { realpath: false, stale: STALE_LOCK_MS, onCompromised });
    } catch (error) {
      if (systemCodeOf(error) !== 'ELOCKED') {
        throw error;
      }

      if (attempt === 0) {
        onProgress({ label: 'Waiting for another Banana that is fetching the same files' });
      }

      await sleep(POLL_MS);
    }
  }

  try {
    await work({ signal: AbortSignal.any([signal, loss.signal]), onProgress });
  } catch (error) {
    loss.signal.throwIfAborted();
    throw error;
  } finally {
    if (!loss.signal.aborted) {
      await release();
    }
  }
}
