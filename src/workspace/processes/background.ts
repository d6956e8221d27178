import { randomUUID } from 'node:crypto';
import type { Confinement } from '../bounds/confinement.ts';
import { BackgroundCommand } from './background-command.ts';
import type { BackgroundJob, JobReport } from './background-job.ts';
import { type CommandRequest, type CommandResult, type CommandServices, runCommand } from './command.ts';
import type { Jobs } from './jobs.ts';
import type { Terminal } from './terminal.ts';

const MAX_RUNNING = 8;
/** Ended jobs are kept, so that their last output can be read and their children ended. */
const MAX_KEPT = 2 * MAX_RUNNING;
const LISTED_COMMAND_CHARACTERS = 80;

export interface MovableRequest extends CommandRequest {
  /** What the command is listed as. `command` may have had probes put into it. */
  name: string;
  /** False leaves it in the foreground, unless `sendBack` is called. */
  isBackground: boolean;
}

/** A command that is now in the background, and what it had printed by then. */
export interface Moved {
  sessionId: string;
  job: BackgroundJob;
  report: JobReport;
}

/** A workspace's terminals and background commands, by session id. */
export class Background {
  private readonly sessions = new Map<string, BackgroundJob>();
  /** One for each command in the foreground. Aborting it sends that command here. */
  private readonly movable = new Set<AbortController>();

  constructor(
    private readonly jobs: Jobs,
    private readonly services: CommandServices,
  ) {}

  async startTerminal(
    command: string,
    cwd: string,
    confinement: Confinement = 'none',
    script?: string,
  ): Promise<{ sessionId: string; terminal: Terminal }> {
    const { Terminal } = await import('./terminal.ts');
    const sandbox = await this.services.confiner.sandboxFor(confinement, cwd);

    this.requireRoom();

    const terminal = new Terminal(this.jobs, { command, script, cwd, sandbox }, confinement);

    return { sessionId: this.add(terminal), terminal };
  }

  /** Runs a command until it ends or is in the background. There it has no time limit, and no signal stops it. */
  async run(request: MovableRequest): Promise<CommandResult | Moved> {
    const controller = new AbortController();

    if (request.isBackground) {
      this.requireRoom();
      controller.abort();
    }

    this.movable.add(controller);

    return runCommand(request, this.services, {
      signal: controller.signal,
      take: async (left): Promise<Moved> => {
        const { output, savedPath, sandbox } = left;
        const job = new BackgroundCommand({ ...left, command: request.name }, this.services.scratchDirectory);
        const sessionId = this.add(job);
        const blocks = (await sandbox?.review(output, true)) ?? [];

        return { sessionId, job, report: { output, savedPath, blocks } };
      },
    }).finally(() => this.movable.delete(controller));
  }

  /** Sends the commands that `run` is waiting for to the background. False when there is none. */
  sendBack(): boolean {
    for (const controller of this.movable) {
      this.requireRoom();
      controller.abort();
    }

    return this.movable.size > 0;
  }

  find(sessionId: string): BackgroundJob | undefined {
    return this.sessions.get(sessionId);
  }

  get(sessionId: string): BackgroundJob {
    const job = this.find(sessionId);

    if (!job) {
      throw new Error(
        `There is no job or terminal ${sessionId}; they do not survive a restart. ${this.listRunning()}`,
      );
    }

    return job;
  }

  get hasRunning(): boolean {
    return this.running.length > 0;
  }

  /** Closing a terminal hangs up on it, unlike closing a command. */
  close(keepsTerminals = false): void {
    for (const job of this.sessions.values()) {
      if (!keepsTerminals || job.kind !== 'terminal') {
        job.close();
      }
    }
  }

  private get running(): [string, BackgroundJob][] {
    return [...this.sessions].filter(([, job]) => job.isRunning);
  }

  private requireRoom(): void {
    if (this.running.length >= MAX_RUNNING) {
      throw new Error(
        `At most ${MAX_RUNNING} jobs and terminals can run. End one with terminate_terminal_session. ${this.listRunning()}`,
      );
    }
  }

  private add(job: BackgroundJob): string {
    const sessionId = randomUUID();
    const oldest = [...this.sessions].find(([, { isEndReported }]) => isEndReported);

    if (this.sessions.size >= MAX_KEPT && oldest) {
      this.sessions.delete(oldest[0]);
    }

    this.sessions.set(sessionId, job);

    return sessionId;
  }

  private listRunning(): string {
    const lines = this.running.map(
      ([sessionId, { command }]) => `${sessionId}: ${command.slice(0, LISTED_COMMAND_CHARACTERS)}`,
    );

    return lines.length === 0 ? 'None is running.' : `Running:\n${lines.join('\n')}`;
  }
}
