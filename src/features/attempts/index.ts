import type { ToolOutput } from '../../agent/tool.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature } from '../../engine/feature.ts';
import type { CommandResult } from '../../protocol/chat.ts';

const COMMAND: Command = {
  name: '/attempts',
  description: 'Solve a task several times in parallel, and apply the best',
  run: async ({ say }, argument): Promise<CommandResult> =>
    (await import('./request.ts')).parseRequest(argument, say),
};

const BORROWING: ChatFeature = {
  beforeCall: async (turn, call) => (await import('./dependencies.ts')).beforeCall(turn, call),
  async afterCall(turn, _call, output): Promise<ToolOutput> {
    // If the copy fails, commands still have the overlay.
    await (await import('./dependencies.ts')).afterCall(turn).catch(() => {});

    return output;
  },
};

export function attemptsFeature(): Feature {
  return {
    commands: async (): Promise<Command[]> => [COMMAND],
    attach: (session): ChatFeature => ({
      ...(session.workspace.worktree?.overlays?.length ? BORROWING : {}),
      takeOver: (turn, { attempts }) =>
        attempts && import('./contest.ts').then(({ runContest }) => runContest(session, turn, attempts)),
    }),
  };
}

/** What earlier attempts left in the data directory. */
export const loadLeftovers = (): Promise<typeof import('./leftovers.ts')> => import('./leftovers.ts');

/** Copies of the user's checkout. */
export const loadWorktrees = (): Promise<typeof import('./worktrees.ts')> => import('./worktrees.ts');

/** For `--worktree`. */
export const loadWorktreeRun = (): Promise<typeof import('./worktree-run.ts')> => import('./worktree-run.ts');
