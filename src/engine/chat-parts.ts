/** What a chat stands on. The user's own chat has all of it to itself; a child borrows from its parent. */
import type { Chat } from '../agent/log/chat.ts';
import type { Journal } from '../agent/journal.ts';
import type { Watcher } from '../agent/watcher.ts';
import type { Policy, Stance } from '../permissions/policy.ts';
import type { EngineEvent, TurnEvent } from '../protocol/events.ts';
import type { Ask } from '../protocol/questions.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Configuration } from './configuration/configuration.ts';
import type { Feature } from './feature.ts';
import { ChatModels, type Choice } from './models/chat-models.ts';
import { createPolicy, startingStance } from './permissions.ts';
import type { Questions } from './questions.ts';
import type { Session } from './session.ts';
import { openWorkspace } from './configuration/workspace.ts';

export interface SessionServices {
  configuration: Configuration;
  questions: Questions;
  features: readonly Feature[];
  emit(event: EngineEvent): void;
}

/** What makes a chat a child. */
export interface Assignment {
  parent: Session;
  /** The parent's turn, which then covers what the child changes. Absent where the child has a folder of its own. */
  journal?: Journal;
  /** The names of the tools on offer. Absent means all. */
  tools?: readonly string[];
  /** For the system prompt, by heading. */
  sections?: Record<string, string>;
  watchers?: readonly Watcher[];
}

export interface Footing {
  stance: Stance;
  workspace: Workspace;
  policy: Policy;
  models: ChatModels;
  assignment?: Assignment;
  emit(event: TurnEvent): void;
  asker(signal: AbortSignal): Ask;
  close(): Promise<void>;
}

/** The models stay open after `close`, since the chat that replaces this one may take them over. */
export function ownFooting(services: SessionServices, chat: Chat, choice: Choice): Footing {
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
