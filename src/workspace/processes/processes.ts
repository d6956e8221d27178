import type { SandboxAvailability } from '../bounds/confinement.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import { type CommandRequest, type CommandResult, runCommand } from './command.ts';
import { Confiner } from './confiner.ts';
import { Jobs } from './jobs.ts';
import { PipePool } from './pipe-pool.ts';
import { Shells } from './shells.ts';
import { Terminals } from './terminals.ts';

/** The only way to run a shell command in a workspace. */
export interface Processes {
  run(request: CommandRequest): Promise<CommandResult>;
  terminals: Terminals;
  /** Whether a command or terminal was ever started in this directory. */
  hasRunIn(directory: string): boolean;
  /** Whether a terminal still runs, or a command that has ended left a process behind. */
  hasBackgroundWork(): boolean;
  /** Whether this port of the machine's loopback leads to a server in the sandbox. */
  servesFromSandbox(port: number): Promise<boolean>;
  /** Without bash, commands run in a plain `sh`. */
  hasBash: boolean;
  close(): Promise<void>;
}

export function createProcesses(
  options: WorkspaceOptions,
  availability: () => Promise<SandboxAvailability>,
): Processes {
  const { env, scratchDirectory } = options;
  const confiner = new Confiner(options, availability);
  const jobs = new Jobs(env);
  const pipes = new PipePool(env);
  const shells = new Shells(jobs, pipes);
  const terminals = new Terminals(jobs, confiner);

  return {
    run: (request) => runCommand(request, { shells, confiner, scratchDirectory }),
    terminals,
    hasRunIn: (directory) => jobs.hasRunIn(directory),
    hasBackgroundWork: () => terminals.hasRunning || jobs.hasLeftovers(),
    servesFromSandbox: (port) => confiner.serves(port),
    hasBash: jobs.hasBash,
    async close(): Promise<void> {
      terminals.hangUp();
      await shells.close();
      await jobs.close();
      pipes.close();
      await confiner.close();
    },
  };
}
