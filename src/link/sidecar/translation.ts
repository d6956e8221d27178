/** Turns the events of an external engine's turn into ours. One that is malformed throws a `WireError`. */
import * as z from 'zod/mini';
import type { TurnEvent } from '../../protocol/events.ts';
import { readShape, toolCallSchema, type WireCall, type WireEvent } from '../../protocol/stdio-wire.ts';
import { callPartOf, displayOf, replyOf, resultOf } from './messages.ts';

const count = z._default(z.nullable(z.number()), null);
const deltaSchema = z.object({ content: z.nullish(z.string()) });
const partialCall = z.extend(toolCallSchema, { name: z.nullish(z.string()) });
const retrySchema = z.object({ phase: z.literal('retry'), attempt: z.number(), reason: z.string() });
const receiptSchema = z.object({
  phase: z.literal('receipt'),
  files: z.array(
    z.object({
      path: z.string(),
      change: z.enum(['added', 'modified', 'deleted']),
      added: count,
      removed: count,
    }),
  ),
  checks: z.array(
    z.object({
      command: z.string(),
      exit_code: count,
      stale: z.boolean(),
      masked: z._default(z.boolean(), false),
    }),
  ),
  cost: count,
  cost_is_estimate: z.optional(z.boolean()),
  uncovered: z._default(z.array(z.string()), []),
  weakened: z.optional(
    z.array(z.object({ path: z.string(), line: z.optional(z.number()), reason: z.string() })),
  ),
  proof: z.optional(
    z.object({
      verdict: z.enum(['proved', 'passes_without_change', 'inconclusive']),
      command: z.string(),
      reason: z.optional(z.string()),
    }),
  ),
});

export class Translation {
  /** The text of the latest reply. */
  text = '';
  /** The calls that have started and not ended. */
  readonly calls = new Map<string, WireCall>();

  private isReplyOpen = false;
  private isRetrying = false;

  translate({ type, data }: WireEvent): TurnEvent[] {
    const read = <Value>(schema: z.ZodMiniType<Value>): Value =>
      readShape(schema, data, `the data of ${type}`);

    switch (type) {
      case 'stream_start':
        return this.startStep();
      case 'content_delta':
        return this.addText(read(deltaSchema).content ?? '');
      case 'content_done':
        return this.endReply();
      case 'tool_call_start':
      case 'tool_call_delta':
      case 'tool_call_done':
        return this.followCall(read(partialCall), type === 'tool_call_done');
      case 'meta':
        return this.marker(data);
      default:
        return [];
    }
  }

  addText(text: string): TurnEvent[] {
    if (text === '') {
      return [];
    }

    this.text = (this.isReplyOpen ? this.text : '') + text;
    this.isReplyOpen = true;

    return [{ type: 'text_delta', text }];
  }

  /** Not every engine says when a reply is over. */
  endReply(): TurnEvent[] {
    const events: TurnEvent[] = this.isReplyOpen ? [{ type: 'message', message: replyOf(this.text) }] : [];

    this.isReplyOpen = false;

    return events;
  }

  /** Our own `retry` starts the step again, where the protocol has a line for each. */
  private startStep(): TurnEvent[] {
    const events: TurnEvent[] = this.isRetrying ? [] : [...this.endReply(), { type: 'step_start' }];

    this.isRetrying = false;

    return events;
  }

  private followCall(given: z.infer<typeof partialCall>, isDone: boolean): TurnEvent[] {
    const known = this.calls.get(given.id);
    const call = {
      ...known,
      ...given,
      name: given.name || known?.name || 'tool',
      args: given.args ?? known?.args,
    };
    const events = this.endReply();

    this.calls.set(call.id, call);

    if (!known) {
      events.push({ type: 'tool_start', call: callPartOf(call), display: displayOf(call) });
    }

    if (isDone) {
      this.calls.delete(call.id);
      events.push({ type: 'message', message: resultOf(call) });
    } else if (call.status === 'running' && known?.status !== 'running') {
      events.push({ type: 'tool_running', callId: call.id });
    }

    return events;
  }

  /** A marker only informs, so one that we cannot read is passed over. */
  private marker(data: unknown): TurnEvent[] {
    const retry = retrySchema.safeParse(data).data;
    const receipt = receiptSchema.safeParse(data).data;

    if (retry) {
      this.text = '';
      this.isReplyOpen = false;
      this.isRetrying = true;

      return [{ type: 'retry', attempt: retry.attempt, reason: retry.reason, delayMs: 0 }];
    }

    if (!receipt) {
      return [];
    }

    const { files, cost, uncovered, proof, weakened } = receipt;
    const costIsEstimate = receipt.cost_is_estimate || undefined;
    const checks = receipt.checks.map(({ exit_code: exitCode, ...check }) => ({ ...check, exitCode }));

    return [
      ...this.endReply(),
      { type: 'receipt', receipt: { files, checks, cost, costIsEstimate, uncovered, proof, weakened } },
    ];
  }
}
