/** What the command and terminal tools have in common. */

import * as z from 'zod/mini';
import type { PreparedCall, RunContext, ToolOutput } from '../../agent/tool.ts';
import { isDirectory } from '../../platform/paths.ts';
import type { Confinement } from '../../workspace/bounds/confinement.ts';
import type { BackgroundJob, JobReport } from '../../workspace/processes/background-job.ts';
import { type Ending, isSuccess } from '../../workspace/processes/command.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { confinementOf } from '../../workspace/workspace.ts';
import { withJobChecks } from '../checks/index.ts';
import { optionalFlag, optionalText } from '../parameters.ts';
import { type Target, targetOf } from '../target.ts';
import { joinLines } from '../wording.ts';

const MAX_BLOCKS = 5;
const FAILURE_ADVICE = '[If this failure is unexpected, find and fix its cause before trying again.]';
const BLOCKS_HEADING = '[This ran in the sandbox, where:';

const SANDBOX_LIMITS = 'protected files such as .env cannot be read, and only allowed hosts can be reached';
const LIMITS: Record<Exclude<Confinement, 'none'>, string> = {
  sandbox: `only the workspace, temp and package caches are writable, ${SANDBOX_LIMITS}`,
  'read-only': `the workspace is read-only, ${SANDBOX_LIMITS}`,
  copy: "the user's own checkout is read-only",
};

export const LEFT_RUNNING =
  '[A background process is still running, and its further output is dropped. ' +
  'To follow one, run it with background: true and no &.]';

export const commandParameters = {
  command: z.string().check(z.refine((command) => command.trim() !== '', 'Give a command to run')),
  cwd: optionalText().check(z.describe('Default: the workspace root')),
  outside_sandbox: optionalFlag().check(z.describe('Only after the sandbox blocked it; the user must agree')),
};

export async function prepareCommand(
  { command, cwd = '.', outside_sandbox }: { command: string; cwd?: string; outside_sandbox?: boolean },
  workspace: Workspace,
  run: (directory: string, context: RunContext) => Promise<ToolOutput>,
): Promise<PreparedCall> {
  const wanted = targetOf(workspace, cwd);
  const wasDeleted = !isDirectory(wanted.path) && (await mayMoveToRoot(command, wanted.path, workspace));
  const directory = wasDeleted ? targetOf(workspace, '.') : wanted;
  const place = directory.name === '.' ? '' : ` (in ${directory.name})`;

  requireDirectory(directory);

  return {
    effects: [{ kind: 'command', command, cwd: directory.path, outsideSandbox: outside_sandbox }],
    preview: { subject: inOneLine(command) + place, command },
    async run(context): Promise<ToolOutput> {
      directory.confirmUnmoved();
      requireDirectory(directory);

      const confinement = await confinementOf(workspace, context.confinement, outside_sandbox);
      const output = await run(directory.path, { ...context, confinement });
      const note = wasDeleted && `[${wanted.name} no longer exists, so this ran in the workspace root.]`;
      const text = context.signal.aborted ? output.text : withConfinement(output, confinement);

      return { ...output, text: joinLines(text, note) };
    },
  };
}

/** Only from a directory that was in use, and only a command that changes nothing: `rm *` must not reach the root. */
async function mayMoveToRoot(command: string, missing: string, workspace: Workspace): Promise<boolean> {
  const { analyse } = await import('../../permissions/shell/analysis/analyse.ts');

  return (
    (await workspace.processes()).hasRunIn(missing) &&
    analyse(command, workspace.root, workspace).changesNothing
  );
}

export function inOneLine(command: string): string {
  return command.trim().replace(/\n[\s\S]*/, ' …');
}

export function statusLineOf(ending: Ending): string {
  switch (ending.kind) {
    case 'exit':
      return `Exit code ${ending.code}`;
    case 'signal':
      return `Ended by ${ending.name}`;
    case 'timeout':
      return 'Timed out';
    case 'interrupt':
      return 'Interrupted';
  }
}

/** The result of a command that has ended. A failure asks the model to fix its cause. */
export function reportEnding(ending: Ending, output: string, blocks: string[]): ToolOutput {
  const isError = !isSuccess(ending);
  const hasFailed = isError && (ending.kind === 'exit' || ending.kind === 'signal');
  const advice = hasFailed && FAILURE_ADVICE;

  const exitCode = ending.kind === 'exit' ? ending.code : undefined;

  return { isError, exitCode, text: joinLines(statusLineOf(ending), output, sandboxNote(blocks) ?? advice) };
}

/** The result of a look at a terminal or a background command, with what is new about its checks. */
export function reportJob(sessionId: string, job: BackgroundJob, report: JobReport): Promise<ToolOutput> {
  const { output, savedPath, ending, leftRunning, blocks } = report;
  const result = ending
    ? reportEnding(ending, joinLines(output, leftRunning && LEFT_RUNNING), blocks)
    : {
        text: joinLines(
          `Still running. sessionId: ${sessionId}`,
          output || '[No new output.]',
          sandboxNote(blocks),
        ),
      };

  return withJobChecks(job, { ...result, savedPath }, ending);
}

/** A program may fail on a refusal without naming it. One that is still running may do so later. */
function withConfinement({ text, isError, exitCode }: ToolOutput, confinement: Confinement): string {
  if (confinement === 'none' || (exitCode === 0 && !isError) || text.includes(BLOCKS_HEADING)) {
    return text;
  }

  const note = `[Confined by the sandbox: ${LIMITS[confinement]}. No refusal shows in the output.]`;

  // A call's card leaves out one last line of advice.
  return text.endsWith(FAILURE_ADVICE) ? `${text} ${note}` : joinLines(text, note);
}

function sandboxNote(blocks: string[]): string | undefined {
  if (blocks.length === 0) {
    return undefined;
  }

  return joinLines(
    BLOCKS_HEADING,
    ...[...new Set(blocks)].slice(0, MAX_BLOCKS).map((block) => `- ${block}`),
    'If the task needs that, do not work round it: run the command again with outside_sandbox: true, which only the user can grant.]',
  );
}

function requireDirectory({ path, name }: Target): void {
  if (!isDirectory(path)) {
    throw new Error(
      name === '.'
        ? `The workspace ${path} no longer exists, so nothing ran. Tell the user.`
        : `There is no directory ${name}, so nothing ran. Correct cwd, or omit it to run in the workspace root.`,
    );
  }
}
