/** This loads before the first request, so each tool imports what does its work only when called. */

import type { Tool } from '../../agent/tool.ts';
import { isRecord } from '../../platform/records.ts';
import { executeCommand } from '../commands/execute-command.ts';
import { executeCommandInTerminal } from '../commands/execute-command-in-terminal.ts';
import { sendToTerminal } from '../commands/send-to-terminal.ts';
import { terminateTerminalSession } from '../commands/terminate-terminal-session.ts';
import { patchFile } from '../edit/patch-file.ts';
import { writeFile } from '../edit/write-file.ts';
import { listDirectory } from '../reading/list-directory.ts';
import { readFile } from '../reading/read-file.ts';
import { searchFiles } from '../reading/search-files.ts';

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
    return isRecord(args) && args.edits ? patchFile.name : writeFile.name;
  }

  return name;
}
