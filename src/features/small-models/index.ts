/** Does for a small model what it fails to do by itself: look at the files first, and make the change that it describes. */
import type { ToolOutput } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Draft, Feature } from '../../engine/feature.ts';
import type { AssistantMessage } from '../../protocol/messages.ts';
import type { Request } from './printed-changes.ts';

function attach(session: ChatContext): ChatFeature {
  /** The user's latest message in this turn, if a small model is to answer it. */
  let request: (Request & { isNew: boolean }) | undefined;
  /** The calls that were put to the user's rules, and have not run. */
  const refused = new Set<string>();

  /** A model is never pressed to edit where it may not, or where it has been told no. */
  function editable(): Request | undefined {
    return ['agent', 'code'].includes(session.permissionState.mode) && refused.size === 0
      ? request
      : undefined;
  }

  return {
    reviseDraft(_turn, draft): Draft {
      const text = draft.typed ?? draft.text;

      request = session.dialect === 'small' ? { text, reminders: 0, isNew: true } : undefined;

      return draft;
    },
    async beforeStep(turn): Promise<void> {
      if (request?.isNew) {
        request.isNew = false;
        await (await import('./first-look.ts')).showFiles(turn, request.text);
      }
    },
    async beforeCall(_turn, { id }): Promise<void> {
      refused.add(id);
    },
    afterCall(_turn, { id }, output): ToolOutput {
      refused.delete(id);

      return output;
    },
    async reviseReply(turn, reply): Promise<AssistantMessage> {
      const asked = editable();

      return asked ? (await import('./printed-changes.ts')).withPrintedCalls(turn, asked, reply) : reply;
    },
    async beforeEnd(turn, reply): Promise<boolean> {
      const asked = editable();

      return asked ? (await import('./printed-changes.ts')).remindToSave(turn, asked, reply) : false;
    },
    afterTurn(): void {
      request = undefined;
      refused.clear();
    },
  };
}

export function smallModelsFeature(): Feature {
  return { attach };
}
