/** Decides whether a reply is whole, and what the model is told when it is not. */
import { BananaError } from '../../protocol/errors.ts';
import type { StreamEvent } from '../../protocol/events.ts';
import { type AssistantMessage, callsOf, textOf } from '../../protocol/messages.ts';
import { notice, type Turn } from '../turn.ts';

const MAX_CONTINUATIONS = 5;
const MAX_RETRIES = 2;
/** A shorter overlap of two pieces may be chance. */
const MIN_OVERLAP = 12;
const MAX_QUOTED_CHARACTERS = 500;

const CONTINUE =
  'Your reply was cut off at the length limit. Go on from the very character where it stopped, with no preface ' +
  'and without repeating anything: the two parts will be joined. If you were writing a call, make it anew, and smaller.';

/** Replies that are of no use: what the user is told, what the model is told, and how the turn fails. */
const FAULTS = {
  empty: {
    reason: "The model's reply was empty",
    note: 'Your reply had no text and no call. Go on with the task or, if it is finished, give your answer now.',
    code: 'incomplete',
  },
  overthought: {
    reason: 'The model reached its length limit before it began to answer',
    note: 'You reached the length limit before you wrote any answer. Think less, and answer or make a call now.',
    code: 'incomplete',
  },
  repeating: {
    reason: 'The model kept repeating itself',
    note:
      'Your reply kept repeating itself, so it was stopped and discarded, and no call in it ran. Try again, and be ' +
      'brief. If a file really must repeat that much, generate it with a command.',
    code: 'loop',
  },
} as const;

/** Asked to go on, a model often says its last sentence again, or starts over. Text that recurs anyway is kept. */
function join(earlier: string, next: string): string {
  const opening = next.slice(0, MIN_OVERLAP);
  const start = opening.length === MIN_OVERLAP ? earlier.indexOf(opening) : -1;
  const overlaps =
    start >= 0 && start === earlier.lastIndexOf(opening) && next.startsWith(earlier.slice(start));

  return (overlaps ? earlier.slice(0, start) : earlier) + next;
}

export function refusalOf(reply: AssistantMessage): BananaError {
  const words = textOf(reply).trim().slice(-MAX_QUOTED_CHARACTERS);

  return new BananaError(
    'refusal',
    `The model refused, or its provider withheld the reply${words && ` ("${words}")`}. Reword the request, or choose another model.`,
  );
}

export class WholeReply {
  /** The text of the replies that were cut off. */
  private earlier = '';
  private continuations = 0;
  private retries = 0;

  constructor(private readonly turn: Turn) {}

  /** The clients have seen this step begin. */
  get isUnderWay(): boolean {
    return this.continuations + this.retries > 0;
  }

  /** Returns the whole reply, or undefined when the model is to be asked again. Throws when that is no use. */
  add(reply: AssistantMessage): AssistantMessage | undefined {
    const text = textOf(reply);

    if (callsOf(reply).length > 0) {
      if (reply.stop === 'length') {
        this.turn.emit(notice('warning', "The reply was cut off at the model's length limit."));
      }

      return this.joinedWith(reply);
    }

    if (reply.stop === 'refusal') {
      throw refusalOf(reply);
    }

    if (text.trim() === '') {
      this.askAgain(reply.stop === 'length' ? FAULTS.overthought : FAULTS.empty);
    } else if (reply.stop === 'length') {
      this.askForRest(text);
    } else {
      return this.joinedWith(reply);
    }

    return undefined;
  }

  dropRepetition(): void {
    this.askAgain(FAULTS.repeating);
  }

  /** A retry voids all that the step has streamed, so what still stands is streamed again. */
  announceRetry(event: StreamEvent & { type: 'retry' }): void {
    this.turn.emit(event);

    if (this.earlier) {
      this.turn.emit({ type: 'text_delta', text: this.earlier });
    }
  }

  private joinedWith(reply: AssistantMessage): AssistantMessage {
    if (!this.earlier) {
      return reply;
    }

    const text = join(this.earlier, textOf(reply));

    return { ...reply, content: [{ type: 'text', text }, ...callsOf(reply)] };
  }

  private askForRest(text: string): void {
    if (this.continuations === MAX_CONTINUATIONS) {
      throw new BananaError(
        'incomplete',
        `The reply was still cut off at the model's length limit after ${MAX_CONTINUATIONS} continuations. ` +
          'What came is saved in the chat. Ask for less at a time, or choose another model.',
      );
    }

    this.continuations += 1;
    this.earlier = join(this.earlier, text);
    this.turn.chat.addNote(CONTINUE);
  }

  private askAgain({ reason, note, code }: (typeof FAULTS)[keyof typeof FAULTS]): void {
    if (this.retries === MAX_RETRIES) {
      throw new BananaError(
        code,
        `${reason}. (Tried ${MAX_RETRIES + 1} times.) Reword the request, or choose another model.`,
      );
    }

    this.retries += 1;
    this.turn.chat.addNote(this.earlier ? `${note}\nAs for the reply before it: ${CONTINUE}` : note);
    this.announceRetry({ type: 'retry', attempt: this.retries, reason, delayMs: 0 });
  }
}
