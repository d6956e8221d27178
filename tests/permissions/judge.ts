/** The policy by itself, where a test must say whether there is a sandbox and what Guard's model thinks. */
import { join } from 'node:path';
import type { Effect } from '../../src/permissions/effects.ts';
import { type PermissionState, Policy } from '../../src/permissions/policy.ts';
import { createProtectedPaths } from '../../src/workspace/bounds/protected-paths.ts';
import type { Workspace } from '../../src/workspace/workspace.ts';

interface Places {
  project: string;
  home: string;
  configDirectory: string;
  env: Record<string, string | undefined>;
}

export function createJudge(
  { project: root, home, configDirectory, env }: Places,
  permissionState: Partial<PermissionState> = {},
  { safe = false, hasSandbox = true, alwaysSandbox = false } = {},
) {
  const notices: string[] = [];
  const consulted: string[] = [];
  const fullPermissionState: PermissionState = {
    mode: 'agent',
    yolo: false,
    guard: false,
    rules: {},
    ...permissionState,
  };
  const workspace = {
    ...{ root, home, env, scratchDirectory: join(home, 'output') },
    sandbox: { allowedHosts: [], writablePaths: ['~/build'], ownDirectories: [] },
    protectedPaths: createProtectedPaths({ root, home, configDirectory, extra: [] }),
    sandboxAvailability: async () =>
      hasSandbox ? { available: true } : { available: false, reason: 'install it' },
  } as Workspace;
  const policy = new Policy({
    workspace,
    permissionState: fullPermissionState,
    alwaysSandbox,
    store: { read: async () => [], add: async () => {} },
    notify: ({ text }) => void notices.push(text),
    async consultGuard(request) {
      consulted.push('url' in request ? request.url : request.command);

      return { safe, reason: 'as scripted' };
    },
  });

  /** Whatever is not refused is taken to run. */
  async function judge(call: string | Effect, outsideSandbox = false) {
    const effect: Effect =
      typeof call === 'string' ? { kind: 'command', command: call, cwd: root, outsideSandbox } : call;
    const [verdict] = await policy.judge(
      effect.kind === 'url' ? 'fetch_url' : 'tool',
      [effect],
      new AbortController().signal,
    );

    if (!verdict) {
      throw new Error('There was no verdict.');
    }

    if (verdict.kind !== 'deny') {
      policy.noteCleared([effect], verdict.terms);
    }

    return verdict;
  }

  return Object.assign(judge, {
    notices,
    consulted,
    policy,
    workspace,
    permissionState: fullPermissionState,
  });
}
