/** The way in for the command tools. A line that names no check loads none of the rest. */
import type { ToolOutput } from '../../agent/tool.ts';
import { mayHoldCheck } from '../../permissions/shell/checks.ts';
import type { BackgroundJob } from '../../workspace/processes/background-job.ts';
import type { Ending } from '../../workspace/processes/command.ts';
import type { CheckedLine, CheckOrder } from './checked-line.ts';

const jobLines = new WeakMap<BackgroundJob, CheckedLine>();

/** Undefined for a line with no check on it. Close the result once the line has ended. */
export async function openChecks(order: CheckOrder): Promise<CheckedLine | undefined> {
  return order.isRequired || mayHoldCheck(order.command)
    ? (await import('./checked-line.ts')).CheckedLine.open(order)
    : undefined;
}

/** Keeps the line for the calls that look at its job later, and closes it when that ends. */
export async function followInJob(job: BackgroundJob, line: CheckedLine): Promise<void> {
  jobLines.set(job, line);
  void job.ended.then(() => line.close());
  await line.noteFiles();
}

export async function withJobChecks(
  job: BackgroundJob,
  output: ToolOutput,
  ending: Ending | undefined,
): Promise<ToolOutput> {
  return jobLines.get(job)?.report(output, ending) ?? output;
}
