import type { SandboxAvailability } from '../bounds/confinement.ts';
import type { WorkspaceOptions } from '../bounds/options.ts';
import { Background } from './background.ts';
import { type CommandRequest, type CommandResult, runCommand } from './command.ts';
import { Confiner } from './confiner.ts';
import { Jobs } from './jobs.ts';
import { PipePool } from './pipe-pool.ts';
import { Shells } from './shells.ts';

/** The only way to run a shell command in a workspace. */
export interface Processes {
  run(request: CommandRequest): Promise<CommandResult>;
  background: Background;
  /** Whether a command or terminal was ever started in this directory. */
  hasRunIn(directory: string): boolean;
  /** Whether a job or terminal still runs, or a command that has ended left a process behind. */
  hasBackgroundWork(): boolean;
  /** Whether this port of the machine's loopback leads to a server in the sandbox. */
  servesFromSandbox(port: number): Promise<boolean>;
  /** Without bash, commands run in a plain `sh`, or on Windows in PowerShell or cmd. */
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
  const services = { shells, confiner, scratchDirectory };
  const background = new Background(jobs, services);

  return {
    run: (request) => runCommand(request, services),
    background,
    hasRunIn: (directory) => jobs.hasRunIn(directory),
    hasBackgroundWork: () => background.hasRunning || jobs.hasLeftovers(),
    servesFromSandbox: (port) => confiner.serves(port),
    hasBash: jobs.hasBash,
    async close(): Promise<void> {
      background.close(options.leaveRunning);
      await shells.close();
      await (options.leaveRunning ? jobs.leave() : jobs.close());
      pipes.close();
      await confiner.close();
    },
  };
}
