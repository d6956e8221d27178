/** Puts a session's policy together. */
import type { Chat } from '../agent/log/chat.ts';
import { changeProjectGrants, type ProjectGrant, readProjectGrants } from '../config/project-grants.ts';
import type { GuardOpinion, GuardRequest } from '../permissions/guard.ts';
import { type PermissionState, Policy } from '../permissions/policy.ts';
import type { TurnEvent } from '../protocol/events.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Configuration } from './configuration/configuration.ts';
import type { ChatModels } from './models/chat-models.ts';

export interface PolicyServices {
  configuration: Configuration;
  workspace: Workspace;
  permissionState: PermissionState;
  models: ChatModels;
  /** The user's own chat, also for a child. */
  userChat: Chat;
  emit(event: TurnEvent): void;
  /** The policy of the user's own chat, whose grants a child shares. */
  lender?: Policy;
}

export function startingPermissionState(configuration: Configuration, chat: Chat): PermissionState {
  return {
    mode: configuration.startingMode(chat.settings?.mode),
    yolo: configuration.yolo,
    guard: configuration.settings.useBananaGuard ?? false,
    rules: configuration.rules,
  };
}

export function createPolicy(services: PolicyServices): Policy {
  const { configuration, workspace, permissionState, models, userChat, emit, lender } = services;
  const { directories, root, origin, options } = configuration;

  async function consultGuard(request: GuardRequest, signal: AbortSignal): Promise<GuardOpinion> {
    const { askGuardOnce } = await import('./guard-memory.ts');

    return askGuardOnce(userChat, request, { provider: models.small('guard'), workspace: root, signal });
  }

  return new Policy({
    lender,
    workspace,
    permissionState,
    alwaysSandbox: options.sandbox ?? false,
    consultGuard,
    notify: emit,
    store: {
      read: (): Promise<ProjectGrant[]> => readProjectGrants(directories, origin),
      add: (add: ProjectGrant[]): Promise<void> => changeProjectGrants(directories, origin, { add }),
    },
  });
}
