import type { Feature } from '../../engine/feature.ts';

export function userShellFeature(): Feature {
  return { runShellLine: async (context, line) => (await import('./run.ts')).runInUserShell(context, line) };
}
