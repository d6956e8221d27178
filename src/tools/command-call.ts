/** What the command and terminal tools have in common. */
import { statSync } from 'node:fs';
import * as z from 'zod/mini';
import type { PreparedCall, RunContext, ToolOutput } from '../agent/tool.ts';
import type { Ending } from '../workspace/processes/command.ts';
import type { TerminalReport } from '../workspace/processes/terminal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { optionalFlag, optionalText } from './parameters.ts';
import { type Target, targetOf } from './target.ts';
import { joinLines } from './wording.ts';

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
  // Only a directory that was in use counts as deleted. A mistyped one must not send `rm *` to the root.
  const wasDeleted = !isDirectory(wanted.path) && (await workspace.processes()).hasRunIn(wanted.path);
  const directory = wasDeleted ? targetOf(workspace, '.') : wanted;
  const place = directory.name === '.' ? '' : ` (in ${directory.name})`;

  requireDirectory(directory);

  return {
    effects: [{ kind: 'command', command, cwd: directory.path, outsideSandbox: outside_sandbox }],
    preview: { subject: inOneLine(command) + place, command },
    async run(context): Promise<ToolOutput> {
      directory.confirmUnmoved();
      requireDirectory(directory);

      if (context.confinement && context.confinement !== 'none') {
        throw new Error('Not run: commands cannot be confined yet.');
      }

      const output = await run(directory.path, context);
      const note = wasDeleted && `[${wanted.name} no longer exists, so this ran in the workspace root.]`;

      return { ...output, text: joinLines(output.text, note) };
    },
  };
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
export function reportEnding(ending: Ending, output: string): ToolOutput {
  const isError = ending.kind !== 'exit' || ending.code !== 0;
  const hasFailed = isError && (ending.kind === 'exit' || ending.kind === 'signal');
  const advice = hasFailed && '[If this failure is unexpected, find and fix its cause before trying again.]';

  const exitCode = ending.kind === 'exit' ? ending.code : undefined;

  return { isError, exitCode, text: joinLines(statusLineOf(ending), output, advice) };
}

export function reportTerminal(sessionId: string, { output, ending }: TerminalReport): ToolOutput {
  return ending
    ? reportEnding(ending, output)
    : { text: joinLines(`Still running. sessionId: ${sessionId}`, output || '[No new output.]') };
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

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
