/** What `/review` and `banana review` find. A finding's texts come from a model. */
import type { DocumentedCode } from './errors.ts';

/** The worst first. */
export const SEVERITIES = ['high', 'medium', 'low'] as const;

export type Severity = (typeof SEVERITIES)[number];

export interface Finding {
  /** From the workspace. */
  path: string;
  /** In the file as it is at the target; for a deleted file, as it was. */
  line: number;
  severity: Severity;
  title: string;
  detail: string;
  /** The target has no such file or line, and the reviewer did not mend that when asked. */
  unlocated?: true;
}

export interface FailedPart {
  /** Counted from 1. */
  part: number;
  paths: string[];
  code: DocumentedCode | 'interrupted';
  message: string;
}

/** `banana review --json` prints this. */
export interface ReviewReport {
  target: string;
  /** `incomplete` whenever a part failed or a turn is missing. `empty` when there was nothing to read. */
  outcome: 'clean' | 'findings' | 'incomplete' | 'empty';
  findings: Finding[];
  parts: number;
  failed: FailedPart[];
  /** Changed files that the reviewer is not shown. */
  skipped: { path: string; reason: 'binary' | 'protected' | 'ignored' }[];
  /** Turns that are left out, and why. */
  gaps: string[];
  /** In dollars. Null where the model's price is not known. */
  cost: number | null;
}
