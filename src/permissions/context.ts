import type { PermissionSettings } from '../config/settings.ts';
import type { Mode } from '../protocol/chat.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Grant } from './grants.ts';
import type { GuardOpinion, GuardRequest } from './guard.ts';

/** Read at each call, because the user may change it in the middle of a turn. */
export interface Stance {
  mode: Mode;
  yolo: boolean;
  guard: boolean;
  rules: PermissionSettings;
}

export interface Surroundings {
  workspace: Workspace;
  stance: Readonly<Stance>;
  /** Whether every command runs in the sandbox. */
  alwaysSandbox: boolean;
}

/** What the judging of one call works with. */
export interface Context extends Surroundings {
  /** Whether an allow rule names the call's tool. */
  toolIsAllowed: boolean;
  /** The chat's and the project's. */
  grants(): Promise<Grant[]>;
  /** Asks Guard's model, and tells the user when it approves. */
  askGuard(request: GuardRequest): Promise<GuardOpinion>;
}
