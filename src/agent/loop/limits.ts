import { BananaError } from '../../protocol/errors.ts';
import { argumentsOf, type ToolCallPart, type ToolMessage, textOf } from '../../protocol/messages.ts';
import type { Turn } from '../turn.ts';

export const DEFAULT_MAX_STEPS = 2000;

const MAX_SAME_FAILURES = 3;
/** How often a call may give the same result while nothing new happens. Polling waits between its calls. */
const SAME_RESULTS = { hasty: { warn: 4, stop: 8 }, polling: { warn: 100, stop: 200 } };
const MAX_QUOTED_CHARACTERS = 200;

/** `sleep 5`, `time.sleep(5)`, `setTimeout(…)`, and the programs and flags that wait for something. */
const WAITING_COMMAND =
  /\bsleep[\s(]+["']?[\d$.]|\bsetTimeout\(|(^|[\s;&|(]|--)(wait|watch)\b(?![./])|\bwait-(on|for)/i;
const WAITING_TOOL = /(^|_)(wait|poll|sleep)(_|$)/i;
/** Durations and times of day, which differ between two runs that did the same. */
const TIMINGS = /\b\d[\d.]* ?(ms|s|secs?|seconds)\b|duration_ms:? [\d.]+|\d\d:\d\d:\d\d(\.\d+)?/g;

/** The same for the same arguments in any order, whatever the model says about them. */
function actionOf(call: ToolCallPart): string {
  const args = argumentsOf(call);
  const entries = args && Object.entries(args).filter(([name]) => name !== 'description');

  return `${call.name} ${JSON.stringify(entries?.sort() ?? call.arguments)}`;
}

function fingerprintOf(action: string, result: ToolMessage): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha1').update(action);

  for (const part of result.content) {
    hash.update(part.type === 'text' ? part.text.replace(TIMINGS, '') : part.base64);
  }

  return hash.digest('base64');
}

/** The one place that ends a turn which would otherwise go on. */
export class TurnLimits {
  private steps: number;
  private readonly failures = new Map<string, number>();
  private readonly changes = new Set<string>();
  /** Every call of the turn, with its result. One that is not among them is progress. */
  private readonly known = new Set<string>();
  /** How often each has come again: since the last progress or wait, and since the last progress. */
  private readonly repeats = { hasty: new Map<string, number>(), polling: new Map<string, number>() };
  private isWarned = false;

  constructor(private readonly turn: Turn) {
    this.steps = turn.continued?.steps ?? 0;
  }

  /** Takes a step's calls with their results, in the same order. Throws when the turn must stop. */
  check(calls: readonly ToolCallPart[], results: readonly ToolMessage[]): void {
    const wasWarned = this.isWarned;

    for (const [index, call] of calls.entries()) {
      const result = results[index];

      if (result) {
        this.countResult(call, result, wasWarned);
      }
    }

    this.steps += 1;

    if (this.steps >= this.turn.maxSteps) {
      throw new BananaError(
        'loop',
        `Stopped after ${this.steps} steps in one turn. Send another message to go on, or raise "maxSteps".`,
      );
    }
  }

  private countResult(call: ToolCallPart, result: ToolMessage, wasWarned: boolean): void {
    const action = actionOf(call);

    if (this.hasWaited(call, result)) {
      this.failures.clear();
      this.repeats.hasty.clear();
    }

    this.countFailure(call, action, result);
    this.countRepeat(call, fingerprintOf(action, result), wasWarned);
  }

  /** A poll may fail, as `curl` does until the server is up. A call that was refused or timed out is no poll. */
  private hasWaited(call: ToolCallPart, result: ToolMessage): boolean {
    const args = argumentsOf(call) ?? {};
    const name = this.turn.resolveAlias(call.name, args);
    const command = result.display?.command;

    if (command !== undefined) {
      return WAITING_COMMAND.test(command) && (!result.isError || /^Exit code/m.test(textOf(result)));
    }

    return !result.isError && (name === 'send_to_terminal' ? !args.input : WAITING_TOOL.test(name));
  }

  private countFailure(call: ToolCallPart, action: string, result: ToolMessage): void {
    if (!result.isError) {
      // A test that fails again after a new edit or command is ordinary work, not a loop.
      if ((result.display?.diff || result.display?.command) && !this.changes.has(action)) {
        this.changes.add(action);
        this.failures.clear();
      }

      return;
    }

    // Timings and process ids differ between two runs that failed in the same way.
    const failure = `${action} ${textOf(result).replace(/\d+/g, '0')}`;
    const count = (this.failures.get(failure) ?? 0) + 1;

    this.failures.set(failure, count);

    if (count >= MAX_SAME_FAILURES) {
      const cause = textOf(result).replace(/\s+/g, ' ').slice(0, MAX_QUOTED_CHARACTERS);

      throw new BananaError(
        'loop',
        `Stopped: the same ${call.name} call failed the same way ${count} times (${cause}). Tell the model what to try instead.`,
      );
    }
  }

  /** A cycle of any length is caught, since none of its calls is new. The model always gets to read a warning first. */
  private countRepeat(call: ToolCallPart, fingerprint: string, wasWarned: boolean): void {
    if (!this.known.has(fingerprint)) {
      this.known.add(fingerprint);
      this.repeats.hasty.clear();
      this.repeats.polling.clear();
      this.isWarned = false;
    }

    for (const pace of ['hasty', 'polling'] as const) {
      const count = (this.repeats[pace].get(fingerprint) ?? 0) + 1;

      this.repeats[pace].set(fingerprint, count);

      if (count >= SAME_RESULTS[pace].stop && wasWarned && this.isWarned) {
        throw new BananaError(
          'loop',
          `Stopped: the model is in a loop. The same ${call.name} call gave the same result ${count} times, with nothing new in between. Tell it what to try instead.`,
        );
      }

      if (count >= SAME_RESULTS[pace].warn && !this.isWarned) {
        this.warn(call, count);
      }
    }
  }

  private warn({ name, written }: ToolCallPart, count: number): void {
    const { chat, emit, say } = this.turn;

    this.isWarned = true;
    chat.addNote(
      `You are repeating yourself: the same ${written?.name ?? name} call has given the same result ${count} times, with nothing new ` +
        'in between. Use what you have and do something else, or give your answer. If you are waiting for ' +
        'something, sleep longer between looks. If this loop goes on, the turn will be stopped.',
    );
    emit({
      type: 'notice',
      level: 'warning',
      text: say('The model has made the same {0} call {1} times, and is told to change course.', name, count),
    });
  }
}
