/** Turns the runs that the shell wrote down into results for the receipt, and into words for the model. */
import { constants } from 'node:os';
import { displayPath } from '../../platform/paths.ts';
import type { CheckResult, Invocation } from '../../protocol/receipt.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { FoundCheck } from './finding.ts';
import type { Run } from './probes.ts';

const CUT_OFF = 128 + constants.signals.SIGPIPE;
const MAX_TOLD = 10;

export interface Outcome extends CheckResult {
  check: FoundCheck;
  /** What read its output stopped reading, as `head` does, and that ended it. */
  isCutOff?: boolean;
  /** Absent where only the result of the whole line is known. */
  alone?: Pick<Invocation, 'command' | 'directory'>;
}

export function placed(workspace: Workspace, text: string, directory: string): string {
  const name = displayPath(workspace, directory);

  return name === '.' ? text : `${text} (in ${name})`;
}

function filledIn(text: string, { check, values }: Run): string {
  return text.replace(
    /\$(\w+)|\$\{(\w+)\}/g,
    (written, bare, braced) => values[check.variables.lastIndexOf(bare ?? braced)] ?? written,
  );
}

export function outcomeOf(workspace: Workspace, run: Run, stale: boolean): Outcome {
  const { check, directory, code } = run;
  const isOwn = check.shares === 'all' || (check.shares === 'success' && code === 0);

  return {
    check,
    command: placed(workspace, filledIn(check.label, run), directory),
    keys: [placed(workspace, filledIn(check.key, run), directory)],
    exitCode: code === undefined || code === CUT_OFF || !isOwn ? null : code,
    masked: code === undefined ? check.replacesShell === true : !isOwn,
    stale,
    isCutOff: code === CUT_OFF,
    alone: { command: filledIn(check.label, run), directory },
  };
}

/** The last run of each. Where a variable hides what a run was given, a pass does not make up for a failure. */
export function lastOfEach(outcomes: readonly Outcome[]): Outcome[] {
  const last = new Map<string, Outcome>();

  for (const outcome of outcomes) {
    const key = outcome.keys.join();
    const earlier = last.get(key);

    if (!earlier || earlier.exitCode === 0 || !/[$`]|\{\}|…/.test(key)) {
      last.delete(key);
      last.set(key, outcome);
    }
  }

  return [...last.values()];
}

/** The user's `check` passes when its line does, and so does each check whose failure the line would lose. */
export function asRequired(line: string, code: number | null, outcomes: readonly Outcome[]): CheckResult[] {
  const deciding = outcomes.filter(({ check, exitCode }) => !check.isHandled || exitCode === 0);
  const failure = deciding.find(({ exitCode, masked }) => exitCode !== 0 && !masked);

  return [
    ...outcomes.filter((outcome) => !deciding.includes(outcome)),
    {
      command: line,
      keys: deciding.flatMap(({ keys }) => keys),
      exitCode: code === 0 && failure ? failure.exitCode : code,
      masked: code === 0 && !failure && deciding.some(({ masked }) => masked),
      stale: false,
      required: true,
    },
  ];
}

function sentenceOn({ command, exitCode, masked, isCutOff, check }: Outcome): string {
  if (masked) {
    return `\`${command}\`: its own exit code is not known. To learn it, run it alone.`;
  }

  if (isCutOff) {
    return `\`${command}\` was cut off (SIGPIPE) when the command after it stopped reading, so it has no result.`;
  }

  // Node and Python ignore SIGPIPE, and fail at the write instead.
  if (exitCode && check.mayLoseReader) {
    return `\`${command}\` failed, with exit code ${exitCode}, perhaps only because the command after it stopped reading.`;
  }

  return exitCode === null
    ? `\`${command}\` had not finished.`
    : `\`${command}\` ${exitCode === 0 ? 'passed' : 'failed'}, with exit code ${exitCode}.`;
}

/** Undefined where the line's own exit code says it all. */
export function describeOutcomes(
  code: number | null,
  outcomes: readonly Outcome[],
  skipped: readonly FoundCheck[],
): string | undefined {
  const differs = outcomes.some(({ exitCode, masked }) => masked || exitCode !== code);
  const failuresFirst = outcomes.toSorted(
    (one, other) => Number(one.exitCode === 0) - Number(other.exitCode === 0),
  );
  const sentences = [
    ...(differs ? failuresFirst.map(sentenceOn) : []),
    ...new Set(skipped.map(({ label }) => `\`${label}\` did not run.`)),
  ];
  const more = sentences.length > MAX_TOLD ? ` … and ${sentences.length - MAX_TOLD} more.` : '';

  return sentences.length > 0
    ? `[Checks on this line: ${sentences.slice(0, MAX_TOLD).join(' ')}${more}]`
    : undefined;
}
