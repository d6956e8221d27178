/** `/review` and `banana review`: a second model reads a target's changes, and the code round them. */
import type { Command } from '../../engine/command.ts';
import type { Feature, FeatureServices } from '../../engine/feature.ts';
import type { RequestResult, Service } from '../../protocol/client/requests.ts';

const COMMAND: Command = {
  name: '/review',
  description: 'Have a second model find faults in the turn, the chat, a branch or a commit',
  betweenTurns: true,
  run: async (context, argument) => (await import('./command.ts')).reviewCommand(context, argument),
};

export function reviewerFeature(services: FeatureServices): Feature {
  async function createService(): Promise<Service<'reviewer'>> {
    const [{ review }, { reportText }] = await Promise.all([import('./review.ts'), import('./wording.ts')]);

    return {
      async run({ chatId, ...request }, signal): Promise<RequestResult<'reviewer.run'>> {
        const session = services.session(chatId);
        const report = await session.betweenTurns('A review', () => review(session, request, signal));

        return { report, text: reportText(report, session.configuration.say) };
      },
    };
  }

  return { commands: async (): Promise<Command[]> => [COMMAND], services: { reviewer: createService } };
}
