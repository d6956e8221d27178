/** Questions that the engine holds open until any one client answers. */
import type { CallDisplay } from './messages.ts';

export interface ApprovalQuestion {
  kind: 'approve';
  callId: string;
  toolName: string;
  display: CallDisplay;
  /** Why consent is needed, when the display does not make that plain. */
  reason?: string;
  /** What "Allow for Session" would cover, in words. Absent when that choice is not offered. */
  sessionScope?: string;
  /** The rule that "Always allow in this project" would save. Absent when that choice is not offered. */
  projectScope?: string;
  /** Only a person may approve this. A client that approves by itself must deny it. */
  personOnly?: true;
  /** The call opens a protected path, or writes where settings, rules and hooks are kept. */
  isSensitive?: true;
  risk: 'low' | 'medium' | 'high';
}

export interface Option {
  value: string;
  label: string;
  hint?: string;
}

export interface SelectQuestion {
  kind: 'select';
  title: string;
  /** Plain text that the user should read before answering. */
  details?: string;
  options: Option[];
  /** The value that is in force, on which a menu opens. */
  initial?: string;
}

/** The answer is the values that end up ticked. */
export interface ChecklistQuestion {
  kind: 'checklist';
  title: string;
  options: (Option & { checked: boolean })[];
}

export interface ConfirmQuestion {
  kind: 'confirm';
  title: string;
  /** Plain text that the user should read before answering. */
  details?: string;
}

export interface TextQuestion {
  kind: 'text';
  title: string;
  initial?: string;
  /** The answer must not be echoed or kept in any history. */
  secret?: boolean;
}

export type QuestionBody = (
  | ApprovalQuestion
  | SelectQuestion
  | ChecklistQuestion
  | ConfirmQuestion
  | TextQuestion
) & {
  /** The answer steers this chat's work, and changes no setting, rule or trust. Only such go to a phone. */
  isAboutWork?: true;
};

export type Question = QuestionBody & { id: string; chatId?: string };

export interface ApprovalAnswer {
  /** `session` and `always` count as `once` where the question does not offer them. */
  decision: 'once' | 'session' | 'always' | 'deny';
  /** With `deny`, the user's reason, passed on to the model. */
  reason?: string;
  /** A program gave this answer, not a person. It cannot approve what is `personOnly`. */
  automatic?: true;
}

export interface AnswerByKind {
  approve: ApprovalAnswer;
  select: string;
  checklist: string[];
  confirm: boolean;
  text: string;
}

/** `null` dismisses a question of any kind; a dismissed approval is a denial. */
export type Answer = AnswerByKind[keyof AnswerByKind] | null;

/** Asks whoever is attached. Resolves to `null` when the question is dismissed or its turn is stopped. */
export type Ask = <Body extends QuestionBody>(question: Body) => Promise<AnswerByKind[Body['kind']] | null>;

/** Marks each question that is asked through the result as `isAboutWork`. */
export function aboutWork(ask: Ask): Ask {
  return (question) => ask({ ...question, isAboutWork: true });
}
