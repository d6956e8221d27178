import type { Confinement } from '../workspace/confinement.ts';
import type { Grant } from './grants.ts';
import type { Destruction } from './shell/parts.ts';

export type Risk = 'low' | 'medium' | 'high';

/** How a call runs if it runs. */
export interface Terms {
  confinement: Confinement;
  mayChangeFiles: boolean;
  check?: 'direct' | 'masked';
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
  destroys?: Destruction[];
}

export type Verdict = { kind: 'allow'; terms: Terms } | { kind: 'deny'; reason: string } | Question;

export function refusalByRule(rule: string): Verdict {
  return { kind: 'deny', reason: `the user's rule denies "${rule}".` };
}

export const ASK_MODE_REFUSAL: Verdict = { kind: 'deny', reason: 'ask mode changes no files.' };

/** Whether one of the rules is `tool:<name>`, whatever its case and spaces. */
export function namesTool(rules: readonly string[] | undefined, tool: string): boolean {
  const plain = (text: string): string => text.replace(/\s/g, '').toLowerCase();

  return (rules ?? []).some((rule) => plain(rule) === plain(`tool:${tool}`));
}
