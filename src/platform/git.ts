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

/** The settings that switch off each content filter among these keys of git's configuration. */
export function filtersOff(keys: readonly string[]): GitSettings {
  return Object.fromEntries(
    keys.filter((key) => /^filter\..*\.(clean|process|required)$/s.test(key)).map((key) => [key, '']),
  );
}

/**
 * For a command that compares working files, in a repository that nobody vouches for: no filter runs, and a partial
 * clone fetches nothing. Submodules have filters of their own, so pass `--ignore-submodules=dirty`.
 */
export async function runGitUnfiltered(
  args: readonly string[],
  options: Parameters<typeof runGit>[1],
): Promise<RunResult> {
  const config = await runGit(['config', '--list', '--name-only', '-z'], options);

  if (config.code !== 0) {
    return config;
  }

  return runGit(args, {
    ...options,
    env: { ...options.env, GIT_ALLOW_PROTOCOL: 'none' },
    settings: { ...options.settings, ...filtersOff(config.stdout.toString().split('\0')) },
  });
}
