/** One run of a command line that holds checks: what to give the shell, and what became of each check. */
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'unbash';
import type { ToolOutput } from '../../agent/tool.ts';
import { analyse } from '../../permissions/shell/analysis/analyse.ts';
import { isMacOS } from '../../platform/macos.ts';
import { isWithin } from '../../platform/paths.ts';
import { IS_WINDOWS } from '../../platform/windows/names.ts';
import { speaksBash } from '../../platform/windows/shell.ts';
import type { CheckResult, Invocation } from '../../protocol/receipt.ts';
import type { Ending } from '../../workspace/processes/command.ts';
import { MAX_COMMAND_BYTES } from '../../workspace/processes/jobs.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { joinLines } from '../wording.ts';
import { type Findings, type FoundCheck, findChecks, type Script } from './finding.ts';
import { lastChangeMs, listFiles } from './last-change.ts';
import { Probes, type Run } from './probes.ts';
import { asRequired, describeOutcomes, lastOfEach, type Outcome, outcomeOf, placed } from './results.ts';

/** `set -e`, `sh -e` or a trap on errors. In bash 3.2 these overlook a subshell, which is how a probe fails. */
const STOPS_ON_ERROR = /(?:\bset|sh)\s+(?:[-+]\w+\s+(?:\w+\s+)?)*-[a-zA-Z]*e|\berrexit\b|\bERR\b/;

export interface CheckOrder {
  command: string;
  cwd: string;
  workspace: Workspace;
  /** `terminal`: it may outlast its call. `typed`: it goes to a shell's prompt, just as it is. */
  route: 'shell' | 'terminal' | 'typed';
  /** The user's own `check`. */
  isRequired?: boolean;
}

/** The line is one command, so its exit code needs no probe. */
function isAlone({ script, checks }: Findings): boolean {
  const [first, ...others] = parse(script.source).commands;

  return (
    others.length === 0 &&
    !first?.background &&
    first?.command.type === 'Command' &&
    checks.length === 1 &&
    script.watched[0]?.pos === first.command.pos
  );
}

function watchedIn({ watched, inner }: Script): FoundCheck[] {
  return [...watched.map(({ check }) => check), ...inner.flatMap(({ script }) => watchedIn(script))];
}

/** Never in the workspace, where the line could see it and ask mode could not write it. */
function temporaryFolder({ root, env }: Workspace): string {
  const chosen = resolve('/', (IS_WINDOWS && env.TEMP) || env.TMPDIR || '/tmp');

  return isWithin(root, chosen) ? '/tmp' : chosen;
}

export class CheckedLine {
  /** What the shell is to run. It does, prints and returns what the line would. */
  command: string;

  private probes: Probes | undefined;
  private filesBefore: string[] | undefined;
  /** When a call returned while the line went on. Whatever changes from then on, its checks may not have seen. */
  private leftAtMs = Number.POSITIVE_INFINITY;
  private readonly startedAtMs = Date.now();
  private reported: CheckResult[] = [];

  private constructor(
    private readonly order: CheckOrder,
    private readonly findings: Findings,
  ) {
    this.command = order.command;
  }

  /** Undefined for a line with no check on it. Close the result once the line has ended. */
  static async open(order: CheckOrder): Promise<CheckedLine | undefined> {
    const { command: source, workspace, route, isRequired = false } = order;
    const isOurs = !workspace.hostShell && route !== 'typed';
    const isBash = isOurs && (await workspace.processes()).hasBash;
    let findings: Findings = { script: { source, watched: [], inner: [] }, checks: [], logs: [] };

    try {
      findings = findChecks({ source, home: workspace.home, isBash, isRequired });
    } catch {
      // A line past the limits of the analysis runs as it is, and nothing is claimed about it.
    }

    if (findings.checks.length === 0 && !isRequired) {
      return undefined;
    }

    const line = new CheckedLine(order, findings);

    if (
      isOurs &&
      (route === 'terminal' || (!isRequired && findings.checks.some((each) => each.precedesWriter)))
    ) {
      await line.noteFiles();
    }

    const takesProbes = isOurs && speaksBash(workspace.env) && !(isMacOS() && STOPS_ON_ERROR.test(source));

    if (takesProbes && watchedIn(findings.script).length > 0 && !isAlone(findings)) {
      line.insertProbes();
    }

    return line;
  }

  /** Remembers which files there are, so that one that is deleted while the line runs counts as a change. */
  async noteFiles(): Promise<void> {
    this.filesBefore ??= await listFiles(this.order.workspace);
  }

  /** Adds to a call's output what is new about the checks. `ending` is absent while the line runs. */
  async report(output: ToolOutput, ending: Ending | undefined): Promise<ToolOutput> {
    const { command, isRequired } = this.order;
    const code = ending?.kind === 'exit' ? ending.code : null;
    const { outcomes, skipped } = await this.outcomes(code);
    const line = command.trim();
    const results = (isRequired ? asRequired(line, code, outcomes) : outcomes).map(
      ({ command, keys, exitCode, masked, stale, required }): CheckResult => ({
        ...{ command, keys, exitCode, masked, stale },
        ...(command !== line && { line }),
        ...(required && { required }),
      }),
    );
    const checks = results.filter(
      (result) => !this.reported.some((old) => isDeepStrictEqual({ ...old, stale: result.stale }, result)),
    );
    const known = ending ? outcomes : outcomes.filter(({ exitCode, masked }) => exitCode !== null || masked);

    this.reported = results;
    this.leftAtMs = Math.min(this.leftAtMs, Date.now());

    return {
      ...output,
      checks: checks.map((check) => ({ ...check, invocation: this.invocationOf(check, outcomes) })),
      text: joinLines(output.text, describeOutcomes(code, known, ending ? skipped : [])),
    };
  }

  close(): void {
    this.probes?.close();
  }

  private invocationOf({ command, required }: CheckResult, outcomes: Outcome[]): Invocation | undefined {
    const { cwd } = this.order;
    const alone = required
      ? { command, directory: cwd }
      : outcomes.find((each) => each.command === command)?.alone;

    return alone && { ...alone, lineDirectory: cwd, lineMs: Date.now() - this.startedAtMs };
  }

  private insertProbes(): void {
    try {
      this.probes = new Probes(temporaryFolder(this.order.workspace), this.findings.checks);
    } catch {
      // With nowhere to write, the results are not known, and are reported as such.
      return;
    }

    const probed = this.probes.insertInto(this.findings.script);

    if (Buffer.byteLength(probed) <= MAX_COMMAND_BYTES) {
      this.command = probed;
    }
  }

  private async outcomes(code: number | null): Promise<{ outcomes: Outcome[]; skipped: FoundCheck[] }> {
    const { workspace, cwd, route } = this.order;
    const { checks, script } = this.findings;
    const isPlain = route !== 'typed' && isAlone(this.findings);
    const runs = isPlain
      ? checks.map((check): Run => ({ check, directory: cwd, values: [], code: code ?? undefined }))
      : this.probes?.read();

    if (!runs) {
      return { outcomes: this.judgeAsWhole(code), skipped: [] };
    }

    const watched = watchedIn(script);
    const changedAtMs = await this.lastChange(runs);
    const unwatched = checks
      .filter((check) => !watched.includes(check))
      .map((check): Run => ({ check: { ...check, shares: 'none' }, directory: cwd, values: [], code: 0 }));
    const outcomes = [...runs, ...unwatched].map((run) =>
      outcomeOf(workspace, run, changedAtMs > this.seenUntilMs(run)),
    );

    return {
      outcomes: lastOfEach(outcomes),
      skipped: watched.filter((check) => !runs.some((run) => run.check.key === check.key)),
    };
  }

  /** The last moment whose files a run can speak for. Infinite where nothing can have changed them since. */
  private seenUntilMs({ check, code, endedAtMs = 0 }: Run): number {
    const isFollowed = check.precedesWriter && code !== undefined && !this.order.isRequired;

    return Math.min(this.leftAtMs, isFollowed ? endedAtMs : Number.POSITIVE_INFINITY);
  }

  private async lastChange(runs: readonly Run[]): Promise<number> {
    const { workspace, cwd } = this.order;

    if (!runs.some((run) => run.code !== undefined && Number.isFinite(this.seenUntilMs(run)))) {
      return 0;
    }

    const folders = [...new Set([cwd, ...runs.map(({ directory }) => directory)])];
    const logs = new Set(this.findings.logs.flatMap((log) => folders.map((folder) => resolve(folder, log))));
    const files = [...(this.filesBefore ?? []), ...(await listFiles(workspace))];

    return lastChangeMs(files.filter((path) => !logs.has(path)));
  }

  /** Without the shell's word, only a line that cannot succeed unless its checks do proves anything. */
  private judgeAsWhole(code: number | null): Outcome[] {
    const { command, cwd, workspace } = this.order;
    const { checks } = this.findings;
    const { check: kind, parts } = analyse(command, cwd, workspace);
    const runs = (name: RegExp): boolean =>
      parts.some((part) => part.kind === 'program' && name.test(part.name));
    const hasPassed = code === 0 && kind === 'direct' && !runs(/^(exit|exec|return)$/);
    const label = placed(workspace, command.trim(), cwd);

    return checks.slice(0, 1).map((check) => ({
      check,
      command: label,
      keys: runs(/^(cd|pushd)$/) ? [label] : checks.map(({ key }) => placed(workspace, key, cwd)),
      exitCode: hasPassed ? 0 : null,
      masked: !hasPassed,
      stale: false,
    }));
  }
}
