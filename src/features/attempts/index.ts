import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature } from '../../engine/feature.ts';
import type { CommandResult } from '../../protocol/chat.ts';

const COMMAND: Command = {
  name: '/attempts',
  description: 'Solve a task several times in parallel, and apply the best',
  run: async ({ say }, argument): Promise<CommandResult> =>
    (await import('./request.ts')).parseRequest(argument, say),
};

export function attemptsFeature(): Feature {
  return {
    commands: async (): Promise<Command[]> => [COMMAND],
    attach: (session): ChatFeature => ({
      takeOver: (turn, { attempts }) =>
        attempts && import('./contest.ts').then(({ runContest }) => runContest(session, turn, attempts)),
    }),
  };
}

/** What earlier attempts left in the data directory. */
export const loadLeftovers = (): Promise<typeof import('./leftovers.ts')> => import('./leftovers.ts');

/** For `--worktree`. */
export const loadWorktreeRun = (): Promise<typeof import('./worktree-run.ts')> => import('./worktree-run.ts');
