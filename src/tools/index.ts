/** This loads before the first request, so each tool imports what does its work only when called. */
import type { Tool } from '../agent/tool.ts';
import { executeCommand } from './execute-command.ts';
import { executeCommandInTerminal } from './execute-command-in-terminal.ts';
import { listDirectory } from './list-directory.ts';
import { patchFile } from './patch-file.ts';
import { readFile } from './read-file.ts';
import { searchFiles } from './search-files.ts';
import { sendToTerminal } from './send-to-terminal.ts';
import { terminateTerminalSession } from './terminate-terminal-session.ts';
import { writeFile } from './write-file.ts';

export const BUILT_IN_TOOLS: readonly Tool[] = [
  executeCommand,
  executeCommandInTerminal,
  listDirectory,
  patchFile,
  readFile,
  searchFiles,
  sendToTerminal,
  terminateTerminalSession,
  writeFile,
];

export const TERMINAL_TOOLS: readonly Tool[] = [
  executeCommandInTerminal,
  sendToTerminal,
  terminateTerminalSession,
];

/** The tool that a call means, for the other names that some models know these tools by. */
export function resolveAlias(name: string, args: unknown): string {
  if (name === 'run_command') {
    return executeCommand.name;
  }

  if (name === 'update_file') {
    const hasEdits = typeof args === 'object' && args !== null && 'edits' in args && args.edits;

    return hasEdits ? patchFile.name : writeFile.name;
  }

  return name;
}
