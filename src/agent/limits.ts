import { BananaError } from '../protocol/errors.ts';
import { argumentsOf, type ToolCallPart, type ToolMessage, textOf } from '../protocol/messages.ts';

export const DEFAULT_MAX_STEPS = 2000;

const MAX_SAME_FAILURES = 3;
const MAX_QUOTED_CHARACTERS = 200;

/** The one place that ends a turn which would otherwise go on. */
export class TurnLimits {
  private steps = 0;
  private readonly failures = new Map<string, number>();
  private readonly changes = new Set<string>();

  constructor(private readonly maxSteps: number) {}

  /** Takes a step's calls with their results, in the same order. Throws when the turn must stop. */
  check(calls: readonly ToolCallPart[], results: readonly ToolMessage[]): void {
    for (const [index, call] of calls.entries()) {
      this.countResult(call, results[index]);
    }

    this.steps += 1;

    if (this.steps >= this.maxSteps) {
      throw new BananaError(
        'loop',
        `Stopped after ${this.steps} steps in one turn. Send another message to go on, or raise "maxSteps".`,
      );
    }
  }

  private countResult(call: ToolCallPart, result: ToolMessage | undefined): void {
    const action = `${call.name} ${JSON.stringify(argumentsOf(call) ?? call.arguments)}`;

    if (!result?.isError) {
      // A test that fails again after a new edit or command is ordinary work, not a loop.
      if ((result?.display?.diff || result?.display?.command) && !this.changes.has(action)) {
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
}
