/** One step of a turn: as many requests as it takes to get one whole reply. */
import { BananaError } from '../../protocol/errors.ts';
import type { AssistantMessage } from '../../protocol/messages.ts';
import { withContinuations } from '../../providers/continuations.ts';
import { RepetitionError } from '../../providers/repetition.ts';
import type { Watcher } from '../turn.ts';
import { HANDED_OVER, record, type Turn } from '../turn.ts';
import { WholeReply } from './whole-reply.ts';

/** Each request's reply is logged as it came. The clients are told of one message, the whole. */
export async function takeStep(turn: Turn): Promise<AssistantMessage> {
  const whole = new WholeReply(turn);

  for (;;) {
    turn.signal.throwIfAborted();

    for (const watcher of turn.watchers) {
      await watcher.beforeStep?.(turn);
    }

    const reply = await requestWithRecovery(turn, whole);
    const message = reply && whole.add(reply);

    if (message) {
      turn.emit({ type: 'message', message });

      return message;
    }
  }
}

/** Undefined when the reply was hung up on, and the model is to be asked again. */
async function requestWithRecovery(turn: Turn, whole: WholeReply): Promise<AssistantMessage | undefined> {
  for (;;) {
    try {
      return await requestReply(turn, whole);
    } catch (error) {
      turn.signal.throwIfAborted();

      if (error instanceof RepetitionError) {
        whole.dropRepetition();

        return undefined;
      }

      if (!(await anyWatcher(turn, (watcher) => watcher.recover?.(turn, error)))) {
        throw error;
      }
    }
  }
}

async function requestReply(turn: Turn, whole: WholeReply): Promise<AssistantMessage> {
  const { chat, dialect, origin, signal } = turn;
  const messages = dialect.replay(chat.history.messages);
  const { system = '', tools = [] } = chat.prefix ?? {};
  const offered = turn.watchers.some((watcher) => watcher.withholdsTools?.(turn)) ? [] : tools;
  const request = { ...chat.prefix, system, tools: offered, messages, cachePoints: chat.history.batchEnds };
  let shownText = '';

  if (!whole.isUnderWay) {
    turn.emit({ type: 'step_start' });
  }

  try {
    for await (const event of withContinuations(turn.provider)(request, signal)) {
      if (event.type === 'retry') {
        shownText = '';
        whole.announceRetry(event);
      } else if (event.type !== 'finish') {
        shownText += event.type === 'text_delta' ? event.text : '';
        turn.emit(event.type === 'call_delta' ? { ...event, name: dialect.ourName(event.name) } : event);
      } else {
        let reply = dialect.understand(event.message);

        for (const watcher of turn.watchers) {
          reply = (await watcher.reviseReply?.(turn, reply)) ?? reply;
        }

        shownText = '';
        chat.addMessage(reply);

        return reply;
      }
    }
  } finally {
    // What the user read before they stopped the reply stays in the chat, since they may refer to it.
    if (signal.aborted && signal.reason !== HANDED_OVER && shownText.trim() !== '') {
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

/** Asks each watcher in order, until one says yes. */
export async function anyWatcher(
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
