import { randomUUID } from 'node:crypto';
import type { Confinement } from '../bounds/confinement.ts';
import type { Confiner } from './confiner.ts';
import type { Jobs } from './jobs.ts';
import type { Terminal } from './terminal.ts';

const MAX_RUNNING = 8;
/** Ended terminals are kept, so that their last output can be read and their children ended. */
const MAX_KEPT = 2 * MAX_RUNNING;
const LISTED_COMMAND_CHARACTERS = 80;

/** A workspace's terminal sessions, by id. */
export class Terminals {
  private readonly sessions = new Map<string, Terminal>();

  constructor(
    private readonly jobs: Jobs,
    private readonly confiner: Confiner,
  ) {}

  async start(
    command: string,
    cwd: string,
    confinement: Confinement = 'none',
    script?: string,
  ): Promise<{ sessionId: string; terminal: Terminal }> {
    const { Terminal } = await import('./terminal.ts');
    const sandbox = await this.confiner.sandboxFor(confinement, cwd);
    const ended = [...this.sessions].filter(([, terminal]) => !terminal.isRunning);

    if (this.sessions.size - ended.length >= MAX_RUNNING) {
      throw new Error(
        `At most ${MAX_RUNNING} terminals can run. End one with terminate_terminal_session. ${this.listRunning()}`,
      );
    }

    if (this.sessions.size >= MAX_KEPT && ended[0]) {
      this.sessions.delete(ended[0][0]);
    }

    const sessionId = randomUUID();
    const terminal = new Terminal(this.jobs, { command, script, cwd, sandbox }, confinement);

    this.sessions.set(sessionId, terminal);

    return { sessionId, terminal };
  }

  get(sessionId: string): Terminal {
    const terminal = this.sessions.get(sessionId);

    if (!terminal) {
      throw new Error(
        `There is no terminal ${sessionId}; terminals do not survive a restart. ` +
          `Start one with execute_command_in_terminal. ${this.listRunning()}`,
      );
    }

    return terminal;
  }

  get hasRunning(): boolean {
    return [...this.sessions.values()].some(({ isRunning }) => isRunning);
  }

  hangUp(): void {
    for (const terminal of this.sessions.values()) {
      terminal.hangUp();
    }
  }

  private listRunning(): string {
    const lines = [...this.sessions]
      .filter(([, terminal]) => terminal.isRunning)
      .map(([sessionId, { command }]) => `${sessionId}: ${command.slice(0, LISTED_COMMAND_CHARACTERS)}`);

    return lines.length === 0 ? 'None is running.' : `Running:\n${lines.join('\n')}`;
  }
}
