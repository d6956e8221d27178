/** What the engine tells its clients. Every string in an event may hold untrusted text. */

import type { AttemptsReport } from './attempts.ts';
import type { ChatStatus, Preferences } from './chat.ts';
import type { Failure } from './errors.ts';
import type { ImageEvent } from './images.ts';
import type { JobInfo } from './jobs.ts';
import type { CallDisplay, Message, ToolCallPart } from './messages.ts';
import type { Question } from './questions.ts';
import type { Receipt } from './receipt.ts';
import type { ReviewStep } from './review.ts';
import type { Spending } from './spending.ts';

/** A reply as it streams. */
export type StreamEvent =
  | { type: 'text_delta'; text: string }
  | { type: 'reasoning_delta'; text: string }
  | { type: 'call_delta'; callId: string; name: string; argumentsDelta: string }
  /** The request is sent again after `delayMs`. Everything streamed since `step_start` is void. */
  | { type: 'retry'; attempt: number; reason: string; delayMs: number };

export type TurnResult =
  /** `text` is the model's last reply. `failedCheck` is the user's `check`, when it still fails. */
  | { outcome: 'done'; text: string; failedCheck?: string }
  | { outcome: 'interrupted' }
  | { outcome: 'failed'; failure: Failure };

export interface Notice {
  type: 'notice';
  level: 'info' | 'warning';
  text: string;
  /** The files that a warning says were left out of a message. */
  unattached?: { path: string; reason: string }[];
}

export interface Progress {
  label: string;
  doneBytes?: number;
  totalBytes?: number;
}

export type TurnEvent =
  | StreamEvent
  | Notice
  | ImageEvent
  | { type: 'attempts'; report: AttemptsReport }
  /** The title, mode, model or size of the chat has changed. */
  | { type: 'status'; status: ChatStatus }
  /** A job or terminal has started or ended, in a turn or between two. `jobs` replaces the last list. */
  | { type: 'jobs'; jobs: JobInfo[] }
  /** What a child chat does. `childId` is the id of the call that started it, where one did. */
  | { type: 'child'; childId: string; label: string; event: TurnEvent }
  | { type: 'turn_start' }
  /** A reply begins. One that is cut off or asked for again takes several requests, and is still one step. */
  | { type: 'step_start' }
  /** A message is in the log: the user's, a finished reply, or a call's result, which ends that call. */
  | { type: 'message'; message: Message }
  /** A request has been paid for. `spending` is the whole chat's. */
  | { type: 'usage'; spending: Spending }
  /** A download or an install moves on, or with `null` is over. */
  | { type: 'progress'; progress: Progress | null }
  /** The pipeline takes up a call. Every call gets one, then any approval, then its result. */
  | { type: 'tool_start'; call: ToolCallPart; display: CallDisplay }
  /** The call is allowed and begins. `startedAt` is in milliseconds since 1970. */
  | { type: 'tool_running'; callId: string; startedAt?: number }
  /** Live output of a running command. It may skip ahead when the command prints faster than is useful. */
  | { type: 'tool_output'; callId: string; text: string }
  /** Comes before `turn_end` when the turn changed or checked something, however it ended. */
  | { type: 'receipt'; receipt: Receipt }
  | { type: 'turn_end'; result: TurnResult };

export type EngineEvent = { chatId?: string } & (
  | TurnEvent
  | { type: 'preferences'; preferences: Preferences }
  | { type: 'question'; question: Question }
  | { type: 'question_closed'; questionId: string }
  /** A command has put the chat `by` in this one's place. */
  | { type: 'replaced'; by: string }
  /** The chat is leaving for a background process. A turn that now ends as interrupted goes on there. */
  | { type: 'moved' }
  | { type: 'review_step'; step: ReviewStep }
  | { type: 'sign_in_output'; text: string }
);
