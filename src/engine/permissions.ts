/** Puts a session's policy together. */
import type { Chat } from '../agent/chat.ts';
import { Policy, type Stance } from '../permissions/policy.ts';
import type { TurnEvent } from '../protocol/events.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Configuration } from './configuration.ts';
import type { ActiveModel } from './model.ts';

export interface PolicyServices {
  configuration: Configuration;
  chat: Chat;
  workspace: Workspace;
  stance: Stance;
  /** The session's model may change. */
  model(): ActiveModel;
  emit(event: TurnEvent): void;
}

export function startingStance(configuration: Configuration, chat: Chat): Stance {
  return {
    mode: configuration.startingMode(chat.settings?.mode),
    yolo: configuration.yolo,
    rules: configuration.settings.permissions ?? {},
  };
}

export function createPolicy({ workspace, stance }: PolicyServices): Policy {
  return new Policy(workspace, stance);
}
