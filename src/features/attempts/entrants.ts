/** Readies a model and a worktree for each attempt: for all of them, or for none. */
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { openHelperChoice, subagentModel } from '../../engine/helper-models.ts';
import type { Choice } from '../../engine/models/chat-models.ts';
import type { AttemptsRequest } from '../../protocol/attempts.ts';
import type { Entrant } from './attempt.ts';
import { discardWorktree, type HeldWorktree, newWorktree } from './worktrees.ts';

export async function openEntrants(
  session: ChatContext,
  { emit, signal }: Turn,
  { count, models = [] }: AttemptsRequest,
): Promise<(Entrant & HeldWorktree)[]> {
  const { configuration } = session;
  const choices: Choice[] = [];
  const entrants: (Entrant & HeldWorktree)[] = [];

  try {
    // The models come first, since a missing key shows at once and a copy takes time.
    for (let index = 0; index < count; index += 1) {
      choices.push(
        await openHelperChoice(session, subagentModel(session, models[index % models.length]), signal),
      );
    }

    for (const [index, choice] of choices.entries()) {
      const number = index + 1;

      emit({
        type: 'progress',
        progress: { label: configuration.say('Copying the files for attempt {0}', number) },
      });
      entrants.push({ number, choice, ...(await newWorktree(configuration, 'attempt', signal)) });
    }

    return entrants;
  } catch (error) {
    for (const { endpoint } of choices.filter(
      ({ endpoint }) => endpoint !== session.models.current.endpoint,
    )) {
      endpoint.close();
    }

    for (const { worktree, release } of entrants) {
      await discardWorktree(configuration, worktree).finally(release);
    }

    throw error;
  } finally {
    emit({ type: 'progress', progress: null });
  }
}
