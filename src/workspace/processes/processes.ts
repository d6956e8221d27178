import type { WorkspaceOptions } from '../workspace.ts';
import { type CommandRequest, type CommandResult, runCommand } from './command.ts';
import { Jobs } from './jobs.ts';
import { PipePool } from './pipe-pool.ts';

/** The only way to run a shell command in a workspace. */
export interface Processes {
  run(request: CommandRequest): Promise<CommandResult>;
  /** Whether a command or terminal was ever started in this directory. */
  hasRunIn(directory: string): boolean;
  close(): Promise<void>;
}

export function createProcesses({ env, scratchDirectory }: WorkspaceOptions): Processes {
  const jobs = new Jobs(env);
  const pipes = new PipePool(env);

  return {
    run: (request) => runCommand(request, { jobs, pipes, scratchDirectory }),
    hasRunIn: (directory) => jobs.hasRunIn(directory),
    async close(): Promise<void> {
      await jobs.close();
      pipes.close();
    },
  };
}
