/** Does for a small model what it fails to do by itself: look at the files first, and make the change that it describes. */
import type { ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Draft, Feature } from '../../engine/feature.ts';
import type { AssistantMessage } from '../../protocol/messages.ts';
import type { Coach } from './coach.ts';

function attach(session: ChatContext): ChatFeature {
  /** The user's latest message, from when a small model is to answer it until its first step. */
  let request: string | undefined;
  let coach: Coach | undefined;
  /** The calls that were put to the user's rules, and have not run. */
  const refused = new Set<string>();

  /** A model is never pressed to edit where it may not, or where it has been told no. */
  function ifEditable(): Coach | undefined {
    return ['agent', 'code'].includes(session.permissionState.mode) && refused.size === 0 ? coach : undefined;
  }

  return {
    reviseDraft(_turn, draft): Draft {
      request = session.dialect === 'small' ? (draft.typed ?? draft.text) : undefined;
      coach = undefined;

      return draft;
    },
    async beforeStep(turn): Promise<void> {
      const text = request;

      if (text !== undefined) {
        request = undefined;
        coach = await (await import('./coach.ts')).startCoach(turn, text);
      }

      ifEditable()?.beforeStep(turn);
    },
    withholdsTools: (turn): boolean => ifEditable()?.awaitsFile(turn) ?? false,
    async beforeCall(_turn, { id }): Promise<void> {
      refused.add(id);
    },
    afterCall(_turn, { id }, output): ToolOutput {
      refused.delete(id);

      return output;
    },
    reviseReply: async (turn, reply): Promise<AssistantMessage> =>
      ifEditable()?.reviseReply(turn, reply) ?? reply,
    beforeEnd: async (turn, reply): Promise<boolean> => ifEditable()?.beforeEnd(turn, reply) ?? false,
    afterTurn(): void {
      request = undefined;
      coach = undefined;
      refused.clear();
    },
  };
}

export function smallModelsFeature(): Feature {
  return { attach };
}
