/** The parts of an open chat. The user's own chat has them to itself, and a child shares some with its parent. */

import type { Chat } from '../agent/log/chat.ts';
import type { PermissionState, Policy } from '../permissions/policy.ts';
import type { Mode } from '../protocol/chat.ts';
import type { EngineEvent, TurnEvent } from '../protocol/events.ts';
import type { AnswerByKind, Ask, QuestionBody } from '../protocol/questions.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ChatContext, ChildPlan } from './chat-context.ts';
import type { Configuration } from './configuration/configuration.ts';
import { openWorkspace } from './configuration/workspace.ts';
import type { Feature } from './feature.ts';
import { ChatModels, type Choice } from './models/chat-models.ts';
import { createPolicy, startingPermissionState } from './permissions.ts';
import type { Questions } from './questions.ts';

export interface SessionServices {
  configuration: Configuration;
  questions: Questions;
  features: readonly Feature[];
  emit(event: EngineEvent): void;
}

export interface ChatParts {
  permissionState: PermissionState;
  workspace: Workspace;
  policy: Policy;
  models: ChatModels;
  /** Set for a child chat. */
  child?: ChildPlan & { parent: ChatContext };
  emit(event: TurnEvent): void;
  asker(signal: AbortSignal): Ask;
  close(): Promise<void>;
}

/** The models stay open after `close`, since the chat that replaces this one may take them over. */
export function ownParts(services: SessionServices, chat: Chat, choice: Choice): ChatParts {
  const { configuration, questions } = services;
  const emit = (event: TurnEvent): void => services.emit({ ...event, chatId: chat.id });
  const permissionState = startingPermissionState(configuration, chat);
  const workspace = openWorkspace(configuration, chat.id);
  const models = new ChatModels(configuration, chat, choice, emit);

  return {
    permissionState,
    workspace,
    models,
    policy: createPolicy({ configuration, workspace, permissionState, models, userChat: chat, emit }),
    emit,
    asker: (signal: AbortSignal): Ask => questions.asker(signal, chat.id),
    close: (): Promise<void> => workspace.close(),
  };
}

type ChildWithParent = NonNullable<ChatParts['child']>;

/** Follows the parent's, which the user may change at any time. A plan allows no edit, so neither do its children. */
function permissionStateOf({ parent: { permissionState }, readOnly }: ChildWithParent): PermissionState {
  return Object.create(permissionState, {
    mode: {
      get: (): Mode =>
        readOnly || permissionState.mode === 'ask' || permissionState.mode === 'plan' ? 'ask' : 'agent',
    },
  });
}

/** A call's id is unique only in its own chat, so the child's goes in front. */
function askerOf({ parent, id, label }: ChildWithParent, signal: AbortSignal): Ask {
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

export function childParts(plan: ChildWithParent, configuration: Configuration, chat: Chat): ChatParts {
  const { parent, id, label, purpose, choice } = plan;
  const emit = (event: TurnEvent): void => {
    plan.observe?.(event);
    parent.emit({ type: 'child', childId: id, label, event });
  };
  const permissionState = permissionStateOf(plan);
  const workspace = plan.configuration ? openWorkspace(configuration, chat.id) : parent.workspace;
  const models = new ChatModels(configuration, chat, choice, emit, { meter: parent.models.meter, purpose });

  async function close(): Promise<void> {
    if (choice.endpoint !== parent.models.current.endpoint) {
      models.close();
    }

    if (workspace !== parent.workspace) {
      await workspace.close();
    }
  }

  return {
    permissionState,
    workspace,
    models,
    policy: createPolicy({
      configuration,
      workspace,
      permissionState,
      models,
      emit,
      userChat: parent.root.chat,
      lender: parent.root.policy,
    }),
    child: plan,
    emit,
    asker: (signal: AbortSignal): Ask => askerOf(plan, signal),
    close,
  };
}
