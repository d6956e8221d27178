/** What the judging of a call works with, and what it comes to. */

import { type RuleList, rulesOf } from '../config/rules.ts';
import type { PermissionSettings } from '../config/settings.ts';
import type { Mode } from '../protocol/chat.ts';
import type { Confinement } from '../workspace/bounds/confinement.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Grant } from './grants.ts';
import type { GuardOpinion, GuardRequest } from './guard.ts';
import type { Destruction } from './shell/parts.ts';

/** Read at each call, because the user may change it in the middle of a turn. */
export interface PermissionState {
  mode: Mode;
  yolo: boolean;
  guard: boolean;
  rules: PermissionSettings;
}

export interface PolicyScope {
  workspace: Workspace;
  permissionState: Readonly<PermissionState>;
  /** Whether every command runs in the sandbox. */
  alwaysSandbox: boolean;
}

/** What the judging of one call works with. */
export interface Context extends PolicyScope {
  /** Whether an allow rule names the call's tool. */
  toolIsAllowed: boolean;
  /** The chat's and the project's. */
  grants(): Promise<Grant[]>;
  /** Asks Guard's model, and tells the user when it approves. */
  askGuard(request: GuardRequest): Promise<GuardOpinion>;
}

export type Risk = 'low' | 'medium' | 'high';

/** The terms on which a call may run, and what the policy found out about it. */
export interface Clearance {
  confinement: Confinement;
  /** False when the call is proved to change no file, so that it needs no checkpoint. */
  mayChangeFiles: boolean;
  /** The call is seen to reach a protected path, which a person, YOLO or a rule has opened. */
  opensProtected?: true;
}

export interface Question {
  kind: 'ask';
  terms: Clearance;
  risk: Risk;
  reason?: string;
  /** What "Allow for Session" would remember. */
  grants?: Grant[];
  /** Whether `grants` may also be saved for the project. */
  canBeSaved?: boolean;
  personOnly?: true;
  /** The call writes in `.git`, `.banana` or `.claude`. */
  writesControls?: true;
  /** The model's next step, should no person be there to answer. */
  advice?: string;
  /** The allow rule that would open the protected path that this is about. */
  openingRule?: string;
  destroys?: Destruction[];
}

export type Verdict = { kind: 'allow'; terms: Clearance } | { kind: 'deny'; reason: string } | Question;

/** A question of high risk, which no rule, grant or script may answer. */
export function askPerson(reason: string, terms: Clearance): Question {
  return { kind: 'ask', terms, risk: 'high', reason, personOnly: true };
}

export function refusalByRule(rule: string): Verdict {
  return { kind: 'deny', reason: `the user's rule denies "${rule}".` };
}

/** The modes in which the model changes nothing. */
export function holdsChangesBack(mode: Mode): boolean {
  return mode === 'ask' || mode === 'plan';
}

export const PLAN_ADVICE = 'Change nothing yet. Go on reading, and end your turn with the plan.';

export function refusalByMode(mode: Mode, what = 'changes no files'): Verdict {
  const reason =
    mode === 'plan' ? `until the plan is approved, plan mode ${what}. ${PLAN_ADVICE}` : `ask mode ${what}.`;

  return { kind: 'deny', reason };
}

/** Whether a rule in the list is for a tool with one of these names. */
export function namesTool(
  rules: PermissionSettings,
  list: RuleList,
  ...names: (string | undefined)[]
): boolean {
  return rulesOf(rules, list, 'tool').some(({ pattern }) => names.some((name) => name && pattern.test(name)));
}
