/** A tool declares what a call would do. The pipeline decides whether it runs. */

import type * as z from 'zod/mini';
import type { Effect } from '../permissions/effects.ts';
import type { TurnEvent } from '../protocol/events.ts';
import type { CallDisplay, FileVersion, ImagePart } from '../protocol/messages.ts';
import type { Ask } from '../protocol/questions.ts';
import type { CheckResult } from '../protocol/receipt.ts';
import type { Confinement } from '../workspace/bounds/confinement.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface ToolContext {
  workspace: Workspace;
  /** By real path, the hash of each file as the model last saw or wrote it in this chat. */
  seenFiles: ReadonlyMap<string, string>;
}

export interface RunContext {
  callId: string;
  /** For a tool whose work is a question. Consent is never asked for here. */
  ask: Ask;
  emit(event: TurnEvent): void;
  /** On abort, `run` stops what it started and resolves soon, with the output so far. */
  signal: AbortSignal;
  /** Live output for the user to watch. */
  onOutput(text: string): void;
  /** For a call that starts a command. Absent means `none`. */
  confinement?: Confinement;
}

export interface ToolOutput {
  text: string;
  images?: ImagePart[];
  isError?: boolean;
  seen?: FileVersion;
  /** In place of `seen`, for a call that may write several files. */
  wrote?: FileVersion[];
  /** Of a command that ran to its end. */
  exitCode?: number;
  /** The tests, builds and linters that a command ran, each with its own result. */
  checks?: CheckResult[];
  /** Where a command's output is kept that was too long for `text`. */
  savedPath?: string;
  /** The job or terminal that the call started, and left running. */
  sessionId?: string;
  /** Added to the call's preview. */
  display?: Partial<CallDisplay>;
}

/** What a call would make of one file's text. `blind-writes.ts` judges it. */
export interface TextChange {
  path: string;
  /** What the user and the model are shown. */
  name: string;
  /** Absent for a new file. */
  before?: string;
  after: string;
  /** Of the file's bytes, as they are before the call. */
  hash?: string;
  /** Set when the new text takes the place of all the old, and is not an edit of it. */
  replaces?: 'whole' | 'by-echo';
  /** `before` was decoded as UTF-8, which the file is not. */
  isMisread?: boolean;
}

/** What a call does to one file, as the call of a simpler tool, whose rules and hooks then hold. */
export interface CallPart {
  name: string;
  args: Record<string, unknown>;
  path: string;
}

export interface PreparedCall {
  /** Empty for a call that needs no consent. */
  effects: Effect[];
  preview: Omit<CallDisplay, 'title'>;
  changes?: TextChange[];
  parts?: CallPart[];
  /** It declares no effect, yet stores what it is given. */
  keepsArguments?: boolean;
  /** It declares no effect, yet changes nothing, so it may run beside reads. */
  concurrent?: boolean;
  run(context: RunContext): Promise<ToolOutput>;
}

/** A call that declares no effect, and so needs no consent. */
export async function withoutEffects(
  subject: string,
  run: (context: RunContext) => ToolOutput | Promise<ToolOutput>,
): Promise<PreparedCall> {
  return { effects: [], preview: { subject }, run: async (context) => run(context) };
}

/**
 * An error thrown by `prepare` or `run` becomes the call's result, so its message should teach the model
 * its next move.
 */
export interface Tool<Arguments = unknown> {
  name: string;
  /** The name in permission prompts, such as "Patch File". */
  action: string;
  description: string;
  schema: z.ZodMiniType<Arguments>;
  /** The JSON Schema that the model is shown, for a tool that comes with its own. */
  parameters?: Record<string, unknown>;
  /** Parameters that it takes, but that only a dialect offers. */
  unlisted?: readonly string[];
  /** Changes nothing. The user may take minutes to approve before `run` is called, or never do. */
  prepare(args: Arguments, context: ToolContext): Promise<PreparedCall>;
}

/** The terms on which a call may run, and what the policy found out about it. */
export interface Clearance {
  confinement: Confinement;
  /** False when the call is proved to change no file, so that it needs no checkpoint. */
  mayChangeFiles: boolean;
  /** The call is seen to reach a protected path, which a person, YOLO or a rule has opened. */
  opensProtected?: true;
}
