/** The parts of an open chat. The user's own chat has them to itself, and a child shares some with its parent. */
import type { Chat } from '../agent/log/chat.ts';
import type { Policy, Stance } from '../permissions/policy.ts';
import type { EngineEvent, TurnEvent } from '../protocol/events.ts';
import type { Ask } from '../protocol/questions.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ChatContext, ChildPlan } from './chat-context.ts';
import type { Configuration } from './configuration/configuration.ts';
import { openWorkspace } from './configuration/workspace.ts';
import type { Feature } from './feature.ts';
import { ChatModels, type Choice } from './models/chat-models.ts';
import { createPolicy, startingStance } from './permissions.ts';
import type { Questions } from './questions.ts';

export interface SessionServices {
  configuration: Configuration;
  questions: Questions;
  features: readonly Feature[];
  emit(event: EngineEvent): void;
}

export interface ChatParts {
  stance: Stance;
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
  const stance = startingStance(configuration, chat);
  const workspace = openWorkspace(configuration, chat.id);
  const models = new ChatModels(configuration, chat, choice, emit);

  return {
    stance,
    workspace,
    models,
    policy: createPolicy({ configuration, workspace, stance, models, emit }),
    emit,
    asker: (signal: AbortSignal): Ask => questions.asker(signal, chat.id),
    close: (): Promise<void> => workspace.close(),
  };
}
