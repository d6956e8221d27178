/** Tells the model, as a turn starts, what it would otherwise spend steps on: git's state, the checks and its time. */
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { repositoryTopOf } from '../../platform/paths.ts';
import type { Service } from '../../protocol/client/requests.ts';
import { describeChecks } from './checks.ts';
import type { GitSections } from './git-sections.ts';
import { describeTimeLimit, timeReminder } from './time.ts';

function attach(session: ChatContext): ChatFeature {
  const remind = timeReminder();
  let git: GitSections | undefined;
  let lastTurn: Turn | undefined;

  /** A compaction prepares its turn again, when the model's own edits would pass for the user's. */
  async function gitSections(turn: Turn): Promise<Record<string, string>> {
    if (turn === lastTurn) {
      return git?.take() ?? {};
    }

    const top = repositoryTopOf(session.workspace.root);

    lastTurn = turn;
    git?.stop();
    git = top ? new (await import('./git-sections.ts')).GitSections(session, top) : undefined;
    await git?.look();

    return git?.take() ?? {};
  }

  return {
    sections: async (turn): Promise<Record<string, string>> => ({
      // A small model is spared these. Its prompt is then the same from chat to chat, and stays in a server's cache.
      ...(session.dialect !== 'small' && {
        Checks: describeChecks(session.workspace, session.configuration),
        ...(await gitSections(turn)),
      }),
      'Time limit': turn.timeLimit ? describeTimeLimit(turn.timeLimit) : '',
    }),

    beforeStep(turn): void {
      git?.tellLate(turn);
      // A sub-agent is stopped with the turn that started it.
      remind(turn.chat, session.parent ? session.root.turn.timeLimit : turn.timeLimit);
    },

    close: (): void => git?.stop(),
  };
}

export function situationFeature({ session }: Pick<FeatureServices, 'session'>): Feature {
  async function git(): Promise<Service<'git'>> {
    const { branchOf } = await import('./branch.ts');

    return { branch: ({ chatId }, signal) => branchOf(session(chatId).workspace, signal) };
  }

  return { attach, services: { git } };
}
