/** The last run of each test, build or lint command in a turn, for the receipt. */
import type { Check } from '../protocol/receipt.ts';
import type { Snapshot } from '../workspace/checkpoints/state.ts';
import { displayPath } from '../workspace/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Clearance } from './authorise.ts';
import type { PreparedCall, ToolOutput } from './tool.ts';

/** The files at one moment. Undefined where no checkpoint can be taken. */
type Mark = Snapshot | undefined;

interface CheckRun extends Omit<Check, 'stale'> {
  /** The files right after it ran. */
  mark: Mark;
  /** Stands in for the mark where there is none. */
  changingCallsBefore: number;
}

export class CheckLog {
  private readonly runs = new Map<string, CheckRun>();
  private changingCalls = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly mark: () => Promise<Mark>,
  ) {}

  async afterCall({ effects }: PreparedCall, clearance: Clearance, { exitCode }: ToolOutput): Promise<void> {
    const effect = effects.find((candidate) => candidate.kind === 'command');

    this.changingCalls += clearance.mayChangeFiles ? 1 : 0;

    if (!effect || !clearance.check) {
      return;
    }

    const directory = displayPath(this.workspace, effect.cwd);
    const command = effect.command.trim() + (directory === '.' ? '' : ` (in ${directory})`);

    this.runs.delete(command);
    this.runs.set(command, {
      command,
      exitCode: exitCode ?? null,
      masked: clearance.check === 'masked',
      ...(clearance.isRequired && { required: true }),
      mark: await this.mark(),
      changingCallsBefore: this.changingCalls,
    });
  }

  get marks(): Snapshot[] {
    return [...this.runs.values()].flatMap(({ mark }) => mark ?? []);
  }

  /** `outdated` holds the marks after which files changed. */
  list(outdated: Set<Snapshot> | undefined): Check[] {
    return [...this.runs.values()].map(({ mark, changingCallsBefore, ...check }) => ({
      ...check,
      stale: outdated && mark ? outdated.has(mark) : this.changingCalls > changingCallsBefore,
    }));
  }
}
