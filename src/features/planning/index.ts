/** The task list, the model's questions, changes of mode, and the question that ends a plan. */
import { isToldOfMode } from '../../agent/system-prompt.ts';
import type { Tool, ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { textOf } from '../../protocol/messages.ts';
import { askUser, updateTasks } from './tools.ts';

/** The word, or numbered steps in any language. */
const SIGNS_OF_PLAN = /\bplan\b|^\W*1[.)]\s/im;

/** A model may put a goal's questions in its reply, which is then no plan to approve. */
function isMostlyQuestions(text: string): boolean {
  const points = text.split('\n').filter((line) => /^\W*\d+[.)]\s/.test(line));
  const lines = points.length > 0 ? points : text.split('\n').filter((line) => line.trim());

  return 2 * lines.filter((line) => /[?？]/.test(line)).length > lines.length;
}

export function planningFeature({ configuration }: Pick<FeatureServices, 'configuration'>): Feature {
  /** The chats whose plan began with `/goals`. */
  const goals = new WeakSet<ChatContext>();

  function attach(session: ChatContext): ChatFeature {
    /** A turn in which the user approved an edit may have made a trivial fix, with no plan to approve. */
    let hasEdited = false;
    /** Whether the grant for edits is this turn's, and not one that the user gave for the whole chat. */
    let acceptsEdits = false;

    async function acceptEdits(): Promise<void> {
      acceptsEdits ||= !session.policy.sessionGrants.some(({ kind }) => kind === 'edits');
      await session.policy.grant([{ kind: 'edits' }], 'session');
    }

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
        const isGoal = goals.has(session);
        const isPlan =
          session.permissionState.mode === 'plan' && text !== '' && (!hasEdited || SIGNS_OF_PLAN.test(text));

        return (
          isPlan &&
          configuration.options.interactive &&
          !(isGoal && isMostlyQuestions(text)) &&
          (await import('./approval.ts')).askAboutPlan(session, turn, { isGoal, acceptEdits })
        );
      },
      afterTurn(): void {
        if (acceptsEdits) {
          session.policy.revoke({ kind: 'edits' });
        }

        if (session.permissionState.mode !== 'plan') {
          goals.delete(session);
        }

        hasEdited = false;
        acceptsEdits = false;
      },
    };
  }

  async function commands(): Promise<Command[]> {
    const { MODE_COMMANDS, goalsCommand } = await import('./modes.ts');

    return [...MODE_COMMANDS, goalsCommand((session) => goals.add(session))];
  }

  return { attach, commands };
}
