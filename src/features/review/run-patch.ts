/** Where a chat's patch comes from, and the files that a run leaves it in. */
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Chat } from '../../agent/log/chat.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { openStore } from '../../engine/checkpoints.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { replaceFile } from '../../platform/files.ts';
import { isWithin } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { FileChange, Weakening } from '../../protocol/receipt.ts';
import type { ReviewStep } from '../../protocol/review.ts';
import { type Change, combine } from '../../workspace/checkpoints/entries.ts';
import { readBlob } from '../../workspace/checkpoints/objects.ts';
import { countLines } from '../../workspace/checkpoints/patch.ts';
import { readHistory } from '../../workspace/checkpoints/restoring.ts';
import type { GitTree } from '../../workspace/staging.ts';
import { loadWeakened } from '../weakened/index.ts';
import { gitPatch, PatchFailure } from './git-tree.ts';
import { checkpointPatch, type Patch, withoutSecrets } from './patch.ts';

export interface PatchPlan {
  session: ChatContext;
  /** The checkpoints of the run's turns. */
  checkpoints: Chat['checkpoints'];
  /** The commit that `repo/` was at when the run began. */
  start: string | undefined;
  patchOut: string | undefined;
}

/** What these turns changed in all, leaving out those that were undone. */
async function changesOf(configuration: Configuration, checkpoints: Chat['checkpoints']): Promise<Change[]> {
  const { turns } =
    checkpoints.length > 0 ? await readHistory(await openStore(configuration)) : { turns: [] };
  const records = checkpoints.flatMap(({ id }) => turns.find((turn) => turn.id === id && !turn.undone) ?? []);

  return combine(records.flatMap(({ changes }) => changes));
}

async function patchOfTurns(configuration: Configuration, checkpoints: Chat['checkpoints']): Promise<Patch> {
  return checkpointPatch(await openStore(configuration), await changesOf(configuration, checkpoints));
}

export async function filesOfTurns(
  configuration: Configuration,
  checkpoints: Chat['checkpoints'],
): Promise<FileChange[]> {
  const store = await openStore(configuration);
  const changes = await changesOf(configuration, checkpoints);

  return store.locked(() => countLines(store, changes));
}

export async function weakenedByTurns(
  configuration: Configuration,
  checkpoints: Chat['checkpoints'],
): Promise<Weakening[]> {
  const store = await openStore(configuration);
  const changes = await changesOf(configuration, checkpoints);
  const { weakenedBy } = await loadWeakened();

  return weakenedBy(changes, (blob) => readBlob(store, blob), configuration.say);
}

export function repoOf({ root, options }: Configuration): GitTree | undefined {
  const top = join(root, 'repo');

  return existsSync(join(top, '.git')) ? { top, env: options.host.env } : undefined;
}

/** In the workspace, a model may have put a symlink at the path, so that is replaced and never followed. */
function save(root: string, path: string, bytes: Buffer): void {
  if (!isWithin(root, path)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes);

    return;
  }

  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) {
    rmSync(path);
  }

  replaceFile(path, bytes);
}

function savedPatch(path: string): Buffer {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : Buffer.alloc(0);
}

/**
 * Resolves to the patch that the run stands for, or to undefined when it could not be read. With `repo/`, that is
 * what `patch.diff` holds, which an empty diff leaves alone.
 */
export async function refreshPatch(
  plan: PatchPlan,
  report: (step: ReviewStep) => void,
): Promise<Patch | undefined> {
  const { session, checkpoints, start, patchOut } = plan;
  const { configuration } = session;
  const { root, options, say } = configuration;
  const repo = repoOf(configuration);
  const named = patchOut ? [resolve(options.host.cwd, patchOut)] : [];
  const [main, ...others] = repo ? [join(root, 'patch.diff'), ...named] : named;

  try {
    const whole = repo ? await gitPatch(repo, start) : await patchOfTurns(configuration, checkpoints);

    if (main === undefined) {
      return whole;
    }

    const { patch, leftOut } = withoutSecrets(
      whole,
      session.workspace.protectedPaths.covers,
      session.secrets.keys,
    );
    const bytes = patch.bytes.length;

    if (leftOut.length > 0) {
      session.tellOnce(
        'warning',
        say('Left out of the patch, as protected or holding a secret: {0}', leftOut.join(', ')),
      );
    }

    for (const path of bytes > 0 ? [main, ...others] : []) {
      save(root, path, patch.bytes);
    }

    const saved = bytes > 0 ? patch.bytes : savedPatch(main);

    report({ kind: 'patch', bytes, files: patch.paths.length, wrote: bytes > 0, size: saved.length });

    // The critic must still learn that a protected file changed, so it gets what was left out of the saved patch.
    return repo && whole.bytes.length === 0 ? { ...whole, bytes: saved } : whole;
  } catch (error) {
    report({
      kind: 'patch_failed',
      step: error instanceof PatchFailure ? error.step : 'diff',
      error: messageOf(error),
    });

    return undefined;
  }
}
