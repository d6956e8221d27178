/** The lines that `claude` writes in its stream-json format, as far as we read them. */

import type { RawMessageStreamEvent } from '@anthropic-ai/sdk/resources/messages';
import { tryJson } from '../../platform/fallback.ts';

export interface McpMessage {
  /** Absent in a notification. */
  id?: string | number;
  method: string;
  params?: {
    protocolVersion?: string;
    clientInfo?: { version?: string };
    _meta?: { 'claudecode/toolUseId'?: string };
  };
}

export interface ControlRequest {
  type: 'control_request';
  request_id: string;
  request: { subtype: string; message?: McpMessage };
}

/** Running totals for the whole process. */
export interface SessionUsage {
  total_cost_usd?: number;
  model_usage?: Record<string, { costBasis?: string }>;
}

export interface RetryLine {
  type: 'system';
  subtype: 'api_retry';
  attempt: number;
  retry_delay_ms: number;
  error: string;
  error_status: number | null;
  usage_limit?: { resets_at: number };
}

export interface ResultLine {
  type: 'result';
  /** May be true although `subtype` says "success". */
  is_error: boolean;
  result?: string;
  errors?: string[];
  api_error_status?: number | null;
  terminal_reason?: string;
}

export type Line =
  | ControlRequest
  | {
      type: 'control_response';
      response: { request_id: string; error?: string; response?: { session?: SessionUsage } };
    }
  | { type: 'system'; subtype: 'init'; tools: string[]; apiKeySource?: string }
  | RetryLine
  | { type: 'stream_event'; event: RawMessageStreamEvent }
  /** Repeats a streamed block, or with `error` names the kind of a failure. */
  | { type: 'assistant'; error?: string }
  /** What the program itself adds to the conversation. */
  | { type: 'user'; message: { content: string | { tool_use_id?: string }[] } }
  | { type: 'rate_limit_event'; rate_limit_info: { status: string; resetsAt?: number } }
  | ResultLine;

/** Undefined for anything else that a wrapper script may print. */
export function parseLine(text: string): Line | undefined {
  const line = tryJson<Line>(text);

  return typeof line?.type === 'string' ? line : undefined;
}
