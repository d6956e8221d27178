/** The user's `check`: a turn that changed files is not finished until it passes. */

import { runDirectCall } from '../../agent/pipeline/pipeline.ts';
import type { RunContext, ToolOutput } from '../../agent/tool.ts';
import { notice, type Turn, type Watcher } from '../../agent/turn.ts';
import type { CheckResult } from '../../protocol/receipt.ts';
import { prepareExecution } from '../../tools/commands/execute-command.ts';

export interface CheckPlan {
  command: string;
  /** How often a failure goes back to the model. */
  rounds: number;
  timeoutMs: number;
  sandbox: boolean;
  /**
   * For a turn that changed no file. `report` runs it, but sends no failure back to the model. `warn` does not
   * run it, and says so, lest a script take exit code 0 for a pass.
   */
  whenUnchanged: 'run' | 'report' | 'warn' | 'skip';
}

interface CheckOutcome {
  result: CheckResult;
  isError: boolean;
  /** A hook blocked it. */
  isRefused: boolean;
  /** What the model is told of it. */
  text: string;
}

/** The user chose the command, so nobody is asked. It shows as a call, and the receipt lists it. */
export async function runCheck(
  turn: Turn,
  { command, timeoutMs, sandbox }: CheckPlan,
): Promise<CheckOutcome> {
  const prepared = await prepareExecution({ command, timeout_ms: timeoutMs }, turn.workspace, true);
  const unrun: CheckResult = {
    command,
    keys: [],
    exitCode: null,
    stale: false,
    masked: false,
    required: true,
  };
  const resultOf = ({ checks }: ToolOutput): CheckResult => checks?.find(({ required }) => required) ?? unrun;

  async function run(context: RunContext): Promise<ToolOutput> {
    const output = await prepared.run(context);

    return { ...output, isError: resultOf(output).exitCode !== 0 };
  }

  const output = await runDirectCall(turn, {
    name: 'check',
    title: 'Check',
    args: { command },
    prepared: { ...prepared, run },
    clearance: { confinement: sandbox ? 'sandbox' : 'none', mayChangeFiles: true },
  });
  const { text, isRefused, checks } = output;
  const result = resultOf(output);

  // A check that could not run has not passed, and the receipt must say so.
  if (!checks) {
    await turn.journal.afterCall(
      prepared,
      { confinement: 'none', mayChangeFiles: false },
      { text, checks: [unrun] },
    );
  }

  return { result, isError: result.exitCode !== 0, isRefused, text };
}

/** Use one watcher for one turn. */
export function checkWatcher(plan: CheckPlan): Watcher {
  let failures = 0;

  async function beforeEnd(turn: Turn): Promise<boolean> {
    const isUnchanged = !turn.continued?.hasChangedFiles && !(await turn.journal.hasChangedFiles());
    const course = isUnchanged && failures === 0 ? plan.whenUnchanged : 'run';

    if (course === 'warn') {
      turn.emit(notice('warning', turn.say('No file changed, so the check was not run: {0}', plan.command)));
    }

    if (course === 'warn' || course === 'skip') {
      return false;
    }

    const { isError, isRefused, text } = await runCheck(turn, plan);

    if (!isError || turn.signal.aborted) {
      return false;
    }

    failures += 1;

    const isOver = failures > plan.rounds || course === 'report' || isRefused;
    const hint = isUnchanged
      ? '\nNo file has changed. Code in a reply is not saved: call a tool to edit.'
      : '';
    const order = isOver
      ? 'The turn ended with it failing.'
      : `The work is not finished until it passes (round ${failures} of ${plan.rounds}). Fix the cause. Do not weaken the check or its tests; if the failure is not yours to fix, say so.`;

    turn.chat.addNote(`The user's check failed: ${plan.command}\n${text}${hint}\n${order}`);

    if (isOver) {
      turn.emit(notice('warning', turn.say('The check still fails: {0}', plan.command)));
    }

    return !isOver;
  }

  return { beforeEnd };
}
