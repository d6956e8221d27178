/** Runs git so that a repository's own configuration, which a model may have written, starts no program. */
import { type RunOptions, type RunResult, runProgram } from './programs.ts';

export type GitSettings = Record<string, string>;

const SAFE_SETTINGS: GitSettings = {
  'core.fsmonitor': '',
  'core.hooksPath': '/dev/null',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

/** Filters, diff drivers and signature checks depend on the subcommand, so the caller switches those off. */
export function runGit(
  args: readonly string[],
  { settings, env, ...options }: RunOptions & { settings?: GitSettings },
): Promise<RunResult> {
  const variables: Record<string, string> = { GIT_OPTIONAL_LOCKS: '0' };
  const overrides = Object.entries({ ...SAFE_SETTINGS, ...settings }).flatMap(([key, value], index) => {
    if (!key.includes('=')) {
      return ['-c', `${key}=${value}`];
    }

    // A filter's name may hold an equals sign, which `-c` cannot take. This form needs git 2.31.
    variables[`BANANA_GIT_${index}`] = value;

    return `--config-env=${key}=BANANA_GIT_${index}`;
  });

  return runProgram('git', [...overrides, ...args], { ...options, env: { ...env, ...variables } });
}
