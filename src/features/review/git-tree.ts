/** The changes of a user's git tree as a patch. */

import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import {
  DIFF_FLAGS,
  fieldsOf,
  type Git,
  type GitTree,
  headOf,
  stage,
  textFrom,
} from '../../workspace/staging.ts';
import type { Patch } from './patch.ts';

/** `add` is the gathering of the working files, and `diff` their comparison. */
export class PatchFailure extends BananaError {
  constructor(
    readonly step: 'add' | 'diff',
    cause: unknown,
  ) {
    super('storage', messageOf(cause));
  }
}

/** Commits on top of `start` are part of the work. Where `HEAD` has moved elsewhere, they are not. */
async function baseOf(git: Git, tree: GitTree, start: string | undefined): Promise<string> {
  const isBelow = start && (await git(['merge-base', '--is-ancestor', start, 'HEAD']).catch(() => undefined));

  return isBelow ? start : ((await headOf(tree)) ?? textFrom(git, 'hash-object', '-t', 'tree', '/dev/null'));
}

/** From the commit `start`, or `HEAD`, to the working files, new ones included. Rejects with a `PatchFailure`. */
export async function gitPatch(tree: GitTree, start?: string): Promise<Patch> {
  let step: PatchFailure['step'] = 'add';
  let scratch: string | undefined;

  try {
    scratch = await mkdtemp(join(tmpdir(), 'banana-patch-'));

    const git = await stage(tree, scratch);

    step = 'diff';

    const compared = ['--cached', ...DIFF_FLAGS, await baseOf(git, tree, start), '--', tree.within ?? '.'];
    const bytes = await git(['diff-index', '--patch', '--binary', ...compared]);
    const paths = fieldsOf(await git(['diff-index', '--name-only', '-z', ...compared]));

    return { bytes, directory: await realpath(tree.top), paths };
  } catch (error) {
    throw new PatchFailure(step, error);
  } finally {
    await (scratch && rm(scratch, { recursive: true, force: true }));
  }
}
