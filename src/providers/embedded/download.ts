/** Downloads files so that one under its final name is always whole and verified. */
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { mkdir, open, rename, rm, statfs } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BananaError } from '../../protocol/errors.ts';
import type { FetchOptions } from './fetching.ts';
import { type HubFile, type HubRepository, NetworkFailure } from './hub.ts';

const MAX_STALLED_ATTEMPTS = 3;
const RETRY_DELAY_MS = 500;
const PROGRESS_INTERVAL_MS = 100;
const READ_BYTES = 4 * 1024 * 1024;
const GIGABYTE = 1e9;

interface Transfer {
  repository: HubRepository;
  file: HubFile;
  partial: string;
  signal: AbortSignal;
  onBytes(bytes: number): void;
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** Named after the content, so that half of an older upload is never continued. */
function partialPathOf(folder: string, { path, sha256, size }: HubFile): string {
  return join(folder, `${path}.${sha256?.slice(0, 12) ?? size}.part`);
}

async function requireSpace(folder: string, neededBytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  const [needed, free] = [neededBytes, bavail * bsize].map((bytes) => (bytes / GIGABYTE).toFixed(1));

  if (neededBytes > bavail * bsize) {
    throw new BananaError(
      'storage',
      `The model needs ${needed} GB in ${folder}, where ${free} GB is free. Make room, or choose a smaller model.`,
    );
  }
}

async function receive({ repository, file, partial, signal, onBytes }: Transfer): Promise<void> {
  const response = await repository.open(file, sizeOf(partial), signal);
  const isResumed = response.statusCode === 206;
  let size = isResumed ? sizeOf(partial) : 0;

  const handle = await open(partial, isResumed ? 'a' : 'w').catch((error) => {
    response.destroy();
    throw error;
  });

  try {
    for await (const chunk of repository.read<Buffer>(response)) {
      await handle.appendFile(chunk);
      size += chunk.length;

      if (size > file.size) {
        break;
      }

      onBytes(size);
    }

    await handle.sync();
  } finally {
    await handle.close();
  }

  if (size < file.size) {
    throw new NetworkFailure(repository.host, 'the file ended early');
  }
}

async function receiveAll(transfer: Transfer): Promise<void> {
  const { partial, file, signal } = transfer;
  let furthest = sizeOf(partial);
  let stalled = 0;

  while (sizeOf(partial) < file.size) {
    try {
      await receive(transfer);
    } catch (error) {
      stalled = sizeOf(partial) > furthest ? 0 : stalled + 1;
      furthest = Math.max(furthest, sizeOf(partial));

      if (!(error instanceof NetworkFailure) || stalled >= MAX_STALLED_ATTEMPTS) {
        throw error;
      }

      await sleep(RETRY_DELAY_MS * stalled, undefined, { signal });
    }
  }
}

async function verify({ file, partial, signal, repository }: Transfer): Promise<void> {
  const hash = createHash('sha256');

  for await (const chunk of createReadStream(partial, { signal, highWaterMark: READ_BYTES })) {
    hash.update(chunk);
  }

  if (sizeOf(partial) !== file.size || (file.sha256 && hash.digest('hex') !== file.sha256)) {
    await rm(partial);

    throw new BananaError(
      'unavailable',
      `${basename(file.path)} did not match the size and SHA-256 that ${repository.host} lists, so it was deleted. Try again.`,
    );
  }
}

/** The caller holds the lock on `folder`. `accept` sees each verified file before it takes its final name. */
export async function downloadFiles(
  repository: HubRepository,
  files: readonly HubFile[],
  folder: string,
  { signal, onProgress, accept }: FetchOptions & { accept(path: string, file: HubFile): Promise<void> },
): Promise<void> {
  const wanted = files.filter(({ path }) => !existsSync(join(folder, path)));
  const totalBytes = wanted.reduce((sum, { size }) => sum + size, 0);
  const keptBytes = wanted.reduce((sum, file) => sum + sizeOf(partialPathOf(folder, file)), 0);
  let finishedBytes = 0;
  let reportedAt = 0;

  await mkdir(folder, { recursive: true });
  await requireSpace(folder, totalBytes - keptBytes);

  for (const file of wanted) {
    const partial = partialPathOf(folder, file);
    const name = basename(file.path);
    const onBytes = (bytes: number): void => {
      if (bytes === file.size || Date.now() - reportedAt >= PROGRESS_INTERVAL_MS) {
        reportedAt = Date.now();
        onProgress({ label: `Downloading ${name}`, doneBytes: finishedBytes + bytes, totalBytes });
      }
    };
    const transfer = { repository, file, partial, signal, onBytes };

    await mkdir(dirname(partial), { recursive: true });
    onBytes(Math.min(sizeOf(partial), file.size));
    await receiveAll(transfer);

    onProgress({ label: `Checking ${name}` });
    await verify(transfer);
    await accept(partial, file).catch(async (error) => {
      await rm(partial);
      throw error;
    });
    await rename(partial, join(folder, file.path));
    finishedBytes += file.size;
  }
}
