import { runGit } from '../../platform/git.ts';
import { repositoryTopOf } from '../../platform/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const LIMITS = { timeoutMs: 5000, maxBytes: 4096 };

/** The commit's short id where no branch is checked out, and null where git cannot say. */
export async function branchOf({ root, env }: Workspace, signal: AbortSignal): Promise<string | null> {
  const options = { cwd: root, env: { ...env, GIT_ALLOW_PROTOCOL: 'none' }, signal, ...LIMITS };
  const ask = async (...args: string[]): Promise<string> =>
    (await runGit(args, options)).stdout.toString().trim();

  if (!repositoryTopOf(root)) {
    return null;
  }

  return (await ask('branch', '--show-current')) || (await ask('rev-parse', '--short', 'HEAD')) || null;
}
