/** The agent loop: ask the model, run its calls, and repeat until it stops calling. */

import { failureOf } from '../../protocol/errors.ts';
import type { TurnResult } from '../../protocol/events.ts';
import { type AssistantMessage, callsOf, textOf } from '../../protocol/messages.ts';
import type { Turn } from '../turn.ts';
import { TurnLimits } from './limits.ts';
import { anyWatcher, takeStep } from './step.ts';
import { refusalOf } from './whole-reply.ts';

/** The last reply, if its calls have not all run or it has not been acted on. It holds only the calls that are left. */
function unfinishedReply({ chat: { history } }: Turn): AssistantMessage | undefined {
  const { messages, unansweredCalls } = history;
  const last =
    unansweredCalls.length > 0 ? messages.findLast(({ role }) => role === 'assistant') : messages.at(-1);

  return last?.role === 'assistant'
    ? { ...last, content: unansweredCalls.length > 0 ? unansweredCalls : last.content }
    : undefined;
}

/** Runs the chat on from its last message. Never rejects, and leaves every call with a result. */
export async function runTurn(turn: Turn): Promise<TurnResult> {
  const limits = new TurnLimits(turn);

  try {
    for (let left = turn.continued && unfinishedReply(turn); ; left = undefined) {
      const reply = left ?? (await takeStep(turn));
      const calls = callsOf(reply);

      if (calls.length === 0 && !(await anyWatcher(turn, (watcher) => watcher.beforeEnd?.(turn, reply)))) {
        turn.signal.throwIfAborted();

        return { outcome: 'done', text: textOf(reply) };
      }

      // The first request need not wait for this code.
      const { runCalls } = await import('../pipeline/pipeline.ts');
      const results = await runCalls(turn, reply);

      turn.signal.throwIfAborted();

      if (reply.stop === 'refusal') {
        throw refusalOf(reply);
      }

      limits.check(calls, results);
    }
  } catch (error) {
    return turn.signal.aborted
      ? { outcome: 'interrupted' }
      : { outcome: 'failed', failure: failureOf(error) };
  }
}
