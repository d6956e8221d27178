/** Child chats: the same loop, under the parent's permissions and budget, with a history of their own. */
import { join } from 'node:path';
import { chatsDirectory, createChat } from '../agent/saved-chats/chat-store.ts';
import type { Stance } from '../permissions/policy.ts';
import type { Mode, Prompt } from '../protocol/client.ts';
import type { TurnEvent, TurnResult } from '../protocol/events.ts';
import type { AnswerByKind, Ask, QuestionBody } from '../protocol/questions.ts';
import type { Configuration } from './configuration/configuration.ts';
import type { Assignment } from './chat-parts.ts';
import { ChatModels, type Choice } from './models/chat-models.ts';
import { createPolicy } from './permissions.ts';
import { Session } from './session.ts';
import { openWorkspace } from './configuration/workspace.ts';

export interface ChildPlan extends Assignment {
  /** Names the child in its events: the id of the call that starts it, where one does. */
  id: string;
  label: string;
  /** What its requests are called in the parent's log. */
  purpose: string;
  /** Closed with the child, unless it is the parent's own endpoint. */
  choice: Choice;
  readOnly?: boolean;
  /** For a child that works in another folder. */
  configuration?: Configuration;
  /** Hears the child's events, as the parent's clients do. */
  observe?(event: TurnEvent): void;
}

/** Follows the parent's, which the user may change at any time. A plan allows no edit, so neither do its children. */
function stanceOf({ parent: { stance }, readOnly }: ChildPlan): Stance {
  return Object.create(stance, {
    mode: {
      get: (): Mode => (readOnly || stance.mode === 'ask' || stance.mode === 'plan' ? 'ask' : 'agent'),
    },
  });
}

/** A call's id is unique only in its own chat, so the child's goes in front. */
function askerOf({ parent, id, label }: ChildPlan, signal: AbortSignal): Ask {
  const ask = parent.asker(signal);

  return <Body extends QuestionBody>(question: Body): Promise<AnswerByKind[Body['kind']] | null> =>
    ask(
      question.kind === 'approve'
        ? {
            ...question,
            callId: `${id}/${question.callId}`,
            display: { ...question.display, title: `${label}: ${question.display.title}` },
          }
        : question,
    );
}

/** Close the child when its work is done. Its log stays, beside the user's chats but not among them. */
export function openChild(plan: ChildPlan): Session {
  const { parent, id, label, purpose, choice } = plan;
  const configuration = plan.configuration ?? parent.services.configuration;
  const held = createChat(join(chatsDirectory(configuration.directories), 'children', parent.root.chat.id));
  const emit = (event: TurnEvent): void => {
    plan.observe?.(event);
    parent.emit({ type: 'child', childId: id, label, event });
  };
  const stance = stanceOf(plan);
  const workspace = plan.configuration ? openWorkspace(configuration, held.chat.id) : parent.workspace;
  const models = new ChatModels(configuration, held.chat, choice, emit, {
    meter: parent.models.meter,
    purpose,
  });

  async function close(): Promise<void> {
    if (choice.endpoint !== parent.models.current.endpoint) {
      models.close();
    }

    if (workspace !== parent.workspace) {
      await workspace.close();
    }
  }

  return new Session({ ...parent.services, configuration }, held, {
    stance,
    workspace,
    models,
    policy: createPolicy({ configuration, workspace, stance, models, emit, lender: parent.root.policy }),
    assignment: plan,
    emit,
    asker: (signal: AbortSignal): Ask => askerOf(plan, signal),
    close,
  });
}

/** Runs one turn of a child, and stops it when `signal` aborts. */
export async function runChildTurn(child: Session, prompt: Prompt, signal: AbortSignal): Promise<TurnResult> {
  const stop = (): void => child.interrupt();

  if (signal.aborted) {
    return { outcome: 'interrupted' };
  }

  signal.addEventListener('abort', stop);

  return child.send(prompt).finally(() => signal.removeEventListener('abort', stop));
}
