import type { CommandResult } from '../../protocol/client.ts';
import type { CommandContext } from './command.ts';

export async function runInUserShell(_context: CommandContext, _command: string): Promise<CommandResult> {
  return {};
}
