/** What was typed, across chats and runs: one JSON line an entry, appended so that processes never undo each other. */

import { appendFileSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { tryJson, tryOr } from '../../../platform/fallback.ts';
import type { Environment } from '../../../protocol/host.ts';
import { holdsSecret } from './secrets.ts';

const MAX_ENTRY_CHARACTERS = 20_000;
/** A full file takes the place of the one before it, so there are at most two. */
const MAX_FILE_BYTES = 500_000;

function olderPathOf(path: string): string {
  return `${path}.1`;
}

function entryOf(line: string): string[] {
  const text = tryJson<{ text?: unknown }>(line)?.text;

  return typeof text === 'string' ? [text] : [];
}

/** Oldest first. What cannot be read is left out. */
export function readHistory(path: string): string[] {
  return [olderPathOf(path), path]
    .flatMap((each) => tryOr(() => readFileSync(each, 'utf8').split('\n'), []))
    .flatMap(entryOf);
}

function isFull(path: string): boolean {
  return (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES;
}

/** Under a lock, or a second process would put the new, nearly empty file in the full one's place. */
async function rotate(path: string): Promise<void> {
  const { lock } = (await import('proper-lockfile')).default;
  const release = await lock(path, { realpath: false, onCompromised(): void {} }).catch(() => undefined);

  try {
    if (release && isFull(path)) {
      renameSync(path, olderPathOf(path));
    }
  } finally {
    await release?.();
  }
}

/** As in a shell, a leading space keeps an entry out. The entry is written before this first yields. */
export async function saveToHistory(
  path: string,
  text: string,
  env: Environment,
  chat?: string,
): Promise<void> {
  if (text.startsWith(' ') || text.length > MAX_ENTRY_CHARACTERS || holdsSecret(text, env)) {
    return;
  }

  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, `${JSON.stringify({ text, chat })}\n`, { mode: 0o600 });

  if (isFull(path)) {
    await rotate(path);
  }
}
