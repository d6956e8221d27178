/** The task list, the model's questions, changes of mode, and the question that ends a plan. */
import { isToldOfMode } from '../../agent/system-prompt.ts';
import type { Tool, ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { textOf } from '../../protocol/messages.ts';
import { askUser, updateTasks } from './tools.ts';

/** The word, or numbered steps in any language. */
const SIGNS_OF_PLAN = /\bplan\b|^\W*1[.)]\s/im;

export function planningFeature({ configuration }: Pick<FeatureServices, 'configuration'>): Feature {
  function attach(session: ChatContext): ChatFeature {
    /** A turn in which the user approved an edit may have made a trivial fix, with no plan to approve. */
    let hasEdited = false;

    return {
      tools(): Tool[] {
        const question = askUser(configuration.say);
        // A chat that is resumed in a script keeps the tool, and with it the provider's cache.
        const canAsk =
          configuration.options.interactive ||
          session.chat.prefix?.tools.some(({ name }) => name === question.name);

        return session.parent ? [] : [updateTasks, ...(canAsk ? [question] : [])];
      },
      /** A mode that is chosen during a turn reaches the model at its next step. */
      async beforeStep(turn): Promise<void> {
        if (!isToldOfMode(turn.chat, session.permissionState.mode)) {
          await session.prepareTurn(turn);
        }
      },
      afterCall(_turn, { prepared }, output): ToolOutput {
        hasEdited ||= !output.isError && prepared.effects.some(({ kind }) => kind === 'write');

        return output;
      },
      async beforeEnd(turn, reply): Promise<boolean> {
        const text = textOf(reply).trim();
        const isPlan =
          session.permissionState.mode === 'plan' && text !== '' && (!hasEdited || SIGNS_OF_PLAN.test(text));

        return (
          isPlan &&
          configuration.options.interactive &&
          (await import('./modes.ts')).askAboutPlan(session, turn)
        );
      },
      afterTurn(): void {
        hasEdited = false;
      },
    };
  }

  return { attach, commands: async () => (await import('./modes.ts')).MODE_COMMANDS };
}
