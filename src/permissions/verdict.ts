import { type RuleList, rulesOf } from '../config/rules.ts';
import type { PermissionSettings } from '../config/settings.ts';
import type { Mode } from '../protocol/chat.ts';
import type { Confinement } from '../workspace/bounds/confinement.ts';
import type { Grant } from './grants.ts';
import type { Destruction } from './shell/parts.ts';

export type Risk = 'low' | 'medium' | 'high';

/** How a call runs if it runs. */
export interface Terms {
  confinement: Confinement;
  mayChangeFiles: boolean;
  /** The call is seen to reach a protected path. */
  opensProtected?: true;
}

export interface Question {
  kind: 'ask';
  terms: Terms;
  risk: Risk;
  reason?: string;
  /** What "Allow for Session" would remember. */
  grants?: Grant[];
  /** Whether `grants` may also be saved for the project. */
  canBeSaved?: boolean;
  personOnly?: true;
  /** The model's next step, should no person be there to answer. */
  advice?: string;
  /** The allow rule that would open the protected path that this is about. */
  openingRule?: string;
  destroys?: Destruction[];
}

export type Verdict = { kind: 'allow'; terms: Terms } | { kind: 'deny'; reason: string } | Question;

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
