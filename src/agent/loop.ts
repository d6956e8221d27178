/** The agent loop: ask the model, run its calls, and repeat until it stops calling. */

import { BananaError, failureOf } from '../protocol/errors.ts';
import type { TurnResult } from '../protocol/events.ts';
import { type AssistantMessage, callsOf, textOf } from '../protocol/messages.ts';
import { TurnLimits } from './limits.ts';
import { runCalls } from './pipeline.ts';
import { record, type Turn } from './turn.ts';
import type { Watcher } from './watcher.ts';

/** Runs the chat on from its last message. Never rejects, and leaves every call with a result. */
export async function runTurn(turn: Turn): Promise<TurnResult> {
  const limits = new TurnLimits(turn.maxSteps);

  try {
    for (;;) {
      turn.signal.throwIfAborted();

      const reply = await takeStep(turn);
      const calls = callsOf(reply);

      warnIfIncomplete(turn, reply);

      if (calls.length === 0 && !(await anyWatcher(turn, (watcher) => watcher.beforeEnd?.(turn, reply)))) {
        turn.signal.throwIfAborted();

        return { outcome: 'done', text: textOf(reply) };
      }

      const results = await runCalls(turn, reply);

      turn.signal.throwIfAborted();
      limits.check(calls, results);
    }
  } catch (error) {
    return turn.signal.aborted
      ? { outcome: 'interrupted' }
      : { outcome: 'failed', failure: failureOf(error) };
  }
}

/** Asks each watcher in order, until one says yes. */
async function anyWatcher(
  turn: Turn,
  ask: (watcher: Watcher) => boolean | Promise<boolean> | undefined,
): Promise<boolean> {
  for (const watcher of turn.watchers) {
    if (await ask(watcher)) {
      return true;
    }
  }

  return false;
}

async function takeStep(turn: Turn): Promise<AssistantMessage> {
  for (const watcher of turn.watchers) {
    await watcher.beforeStep?.(turn);
  }

  for (;;) {
    try {
      return await requestReply(turn);
    } catch (error) {
      if (turn.signal.aborted || !(await anyWatcher(turn, (watcher) => watcher.recover?.(turn, error)))) {
        throw error;
      }
    }
  }
}

async function requestReply(turn: Turn): Promise<AssistantMessage> {
  const { chat, origin, signal } = turn;
  const request = { system: '', tools: [], ...chat.prefix, messages: chat.history.messages };
  let shownText = '';

  turn.emit({ type: 'step_start' });

  try {
    for await (const event of turn.provider(request, signal)) {
      if (event.type !== 'finish') {
        shownText = event.type === 'retry' ? '' : shownText + (event.type === 'text_delta' ? event.text : '');
        turn.emit(event);
        continue;
      }

      let reply = event.message;

      for (const watcher of turn.watchers) {
        reply = (await watcher.reviseReply?.(turn, reply)) ?? reply;
      }

      shownText = '';
      record(turn, reply);

      return reply;
    }
  } finally {
    // What the user read before they stopped the reply stays in the chat, since they may refer to it.
    if (signal.aborted && shownText.trim() !== '') {
      record(turn, {
        role: 'assistant',
        content: [{ type: 'text', text: shownText }],
        origin,
        stop: 'interrupted',
      });
    }
  }

  throw new BananaError('internal', 'The provider stopped without finishing its reply.');
}

function warnIfIncomplete(turn: Turn, reply: AssistantMessage): void {
  const warn = (text: string): void => turn.emit({ type: 'notice', level: 'warning', text });

  if (reply.stop === 'length') {
    warn("The reply was cut off at the model's length limit.");
  } else if (reply.stop === 'refusal') {
    warn('The model refused to go on with this request.');
  } else if (textOf(reply).trim() === '' && callsOf(reply).length === 0) {
    warn('The model ended its turn without a reply.');
  }
}
