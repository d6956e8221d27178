/** A turn in the background, to which real terminals attach. They detach, or are killed, in the middle of its steps. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Terminal } from '../bench/terminal.ts';
import { findDirectories } from '../src/platform/environment.ts';
import { listOpenChats } from '../src/platform/open-chats.ts';
import type { OpenChat } from '../src/protocol/open-chats.ts';
import { Broken, checkEnding } from './invariants.ts';
import type { Machine, Run } from './machine.ts';
import type { Random } from './random.ts';

const PATIENCE_MS = 180_000;
const POLL_MS = 50;
const MAX_STAY_MS = 60;
const CTRL_D = '\x04';

export class Visitors {
  readonly counts = { 'clients detached': 0, 'clients killed': 0 };

  private readonly visits: Promise<unknown>[] = [];

  constructor(
    private readonly machine: Machine,
    private readonly random: Random,
  ) {}

  /** Starts the turn, waits for its end, and stops the chat. */
  async run(args: string[]): Promise<Run> {
    const run = await this.machine.run([...args, '--background']);

    checkEnding(run, [0]);

    const { id, problem } = await this.chatThatIs(({ state }) => state === 'idle');
    const failure = (await Promise.all(this.visits)).find(Boolean) ?? problem;

    checkEnding(await this.machine.run(['stop', id]), [0]);

    if (failure) {
      throw new Broken('clients come and go', String(failure));
    }

    return run;
  }

  /** Resolves once a terminal shows the chat. It leaves while the step that follows is at work. */
  async betweenSteps(): Promise<void> {
    const isKilled = this.random.oneIn(2);
    const stayMs = this.random.below(MAX_STAY_MS);
    const arrival = this.attach();

    this.visits.push(
      arrival.then((terminal) => this.leave(terminal, isKilled, stayMs)).catch((error) => error),
    );
    await arrival.catch(() => {});
  }

  private async attach(): Promise<Terminal> {
    const { id } = await this.chatThatIs(() => true);
    const terminal = await Terminal.start(this.machine.launch(['attach', id]));

    await terminal.drawn('Attached.');

    return terminal;
  }

  private async leave(terminal: Terminal, isKilled: boolean, stayMs: number): Promise<void> {
    await sleep(stayMs);

    if (isKilled) {
      await terminal.stop();
    } else {
      const farewell = terminal.drawn('Detached.');

      terminal.write(CTRL_D + CTRL_D);
      await farewell;
      await terminal.ended;
    }

    this.counts[isKilled ? 'clients killed' : 'clients detached'] += 1;
  }

  private async chatThatIs(isWanted: (chat: OpenChat) => boolean): Promise<OpenChat> {
    const { cwd, env } = this.machine.launch([]);
    const directories = findDirectories({ cwd, env, home: env.HOME ?? '' });

    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      const chat = listOpenChats(directories).find(({ kind }) => kind === 'background');

      if (chat && isWanted(chat)) {
        return chat;
      }
    }

    throw new Broken('clients come and go', 'The background chat hung, or left the list.');
  }
}
