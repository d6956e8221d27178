/** The messages between the adapter and the process that holds the model. */
import type { Failure } from '../../protocol/errors.ts';
import type { ToolSpec, Usage } from '../../protocol/messages.ts';
import type { Effort } from '../../protocol/models.ts';
import type { MessageGroup } from '../history.ts';

export interface Launch {
  /** The module that exports the library. */
  runtime: string;
  weights: string;
  /** The context is smaller where memory or the model's training demands it. */
  maxContextTokens: number;
}

export interface ModelInput {
  system: string;
  tools: readonly ToolSpec[];
  turns: MessageGroup[];
  effort?: Effort;
}

export type Task = { type: 'generate'; prompt: ModelInput } | { type: 'measure' };

export type WorkerRequest = { id: number } & (Task | { type: 'cancel' });

export type Piece =
  | { type: 'text' | 'reasoning'; text: string }
  | { type: 'arguments'; callId: string; name: string; text: string };

export type Outcome =
  { type: 'finished'; stop: 'end' | 'length'; usage: Usage } | { type: 'measured'; contextTokens: number };

export type Report = Piece | Outcome | { type: 'failed'; failure: Failure };
