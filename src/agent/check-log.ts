/** The last run of each test, build or lint command in a turn, for the receipt. */
import type { Check, CheckResult } from '../protocol/receipt.ts';
import type { Snapshot } from '../workspace/checkpoints/state.ts';
import type { Clearance, ToolOutput } from './tool.ts';

/** The files at one moment. Undefined where no checkpoint can be taken. */
type Mark = Snapshot | undefined;

interface CheckRun extends CheckResult {
  /** The files right after its line ran. */
  mark: Mark;
  /** Stands in for the mark where there is none. */
  changingCallsBefore: number;
}

export class CheckLog {
  private runs: CheckRun[] = [];
  private changingCalls = 0;

  constructor(private readonly mark: () => Promise<Mark>) {}

  async afterCall(clearance: Clearance, { checks = [] }: ToolOutput): Promise<void> {
    this.changingCalls += clearance.mayChangeFiles ? 1 : 0;

    const mark = checks.length > 0 ? await this.mark() : undefined;

    for (const check of checks) {
      this.runs = [
        ...this.runs.filter((earlier) => !replaces(check, earlier)),
        { ...check, mark, changingCallsBefore: this.changingCalls },
      ];
    }
  }

  get marks(): Snapshot[] {
    return [...new Set(this.runs.flatMap(({ mark }) => mark ?? []))];
  }

  /** `outdated` holds the marks after which files changed. */
  list(outdated: Set<Snapshot> | undefined): Check[] {
    return this.results(outdated).map(({ keys, invocation, ...check }) => check);
  }

  results(outdated: Set<Snapshot> | undefined): CheckResult[] {
    return this.runs.map(({ mark, changingCallsBefore, ...check }) => ({
      ...check,
      stale:
        check.stale || (outdated && mark ? outdated.has(mark) : this.changingCalls > changingCallsBefore),
    }));
  }
}

/** Only another run of the user's own `check` replaces one. */
function replaces(later: CheckResult, earlier: CheckResult): boolean {
  return earlier.required
    ? later.required === true && later.command === earlier.command
    : earlier.keys.every((key) => later.keys.includes(key));
}
