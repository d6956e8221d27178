/** One agent in a home and a project of its own, and the ways in which it is measured. */
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Launch, median, runToEnd } from '../harness.ts';
import { type LongTurnModel, STEP_FILE, type TurnRecord } from '../long-turn.ts';
import { inTerminal, KEY, timeFirstKey } from '../terminal.ts';
import { AGENTS, type Agent, type AgentId } from './agents.ts';
import { newNodeFolder } from './install.ts';
import type { Enclosure } from './isolation.ts';

const PROMPT = 'Say hello.';
const MAX_START_MS = 60_000;
const MAX_STEP_MS = 500;
/** Far less than any real model takes. It is the same for every agent, and is left out of the step. */
const THINKING_MS = 10;
/** The last tenth of the steps stands for the last step. */
const LATE_SHARE = 0.1;

export interface Arena {
  /** Where the agents are installed. */
  directory: string;
  /** Holds the homes, and a `project` to copy. */
  scratch: string;
  model: LongTurnModel;
  enclosure: Enclosure;
}

export class Contestant {
  private readonly agent: Agent;
  private readonly home: string;
  private readonly project: string;
  private readonly setup: ReturnType<Agent['setUp']>;

  constructor(
    readonly id: AgentId,
    private readonly arena: Arena,
  ) {
    this.agent = AGENTS[id];
    this.home = join(arena.scratch, id);
    this.project = join(this.home, 'project');
    this.setup = this.agent.setUp(arena.model.url, this.project);

    cpSync(join(arena.scratch, 'project'), this.project, { recursive: true, preserveTimestamps: true });

    for (const [name, content] of Object.entries(this.setup.files ?? {})) {
      mkdirSync(dirname(join(this.home, name)), { recursive: true });
      writeFileSync(join(this.home, name), content);
    }
  }

  async firstRequest(): Promise<{ start: number; request: number }> {
    const startedAt = performance.now();
    const { first } = await this.takeTurn(0);

    if (!first) {
      throw new Error('It ended without asking the model.');
    }

    return { start: first.receivedAt - startedAt, request: first.bytes / 1000 };
  }

  async firstKey(): Promise<{ key: number }> {
    return { key: await timeFirstKey(this.launch(this.setup.chat)) };
  }

  async lateStep(steps: number): Promise<{ step: number }> {
    const file = join(this.project, STEP_FILE);

    rmSync(file, { force: true });

    const { stepMs } = await this.takeTurn(steps);
    const done = existsSync(file) ? readFileSync(file, 'utf8').split('\n').length - 1 : 0;

    if (done !== steps || stepMs.length !== steps) {
      throw new Error(
        `Of ${steps} commands it ran ${done}, and it came back to the model ${stepMs.length} times.`,
      );
    }

    if (this.agent.ours) {
      await runToEnd(this.launch(['undo', '--yes']), MAX_START_MS);

      if (existsSync(file)) {
        throw new Error('The turn could not be undone, so no checkpoint was taken.');
      }
    }

    return { step: median(stepMs.slice(-Math.ceil(steps * LATE_SHARE))) };
  }

  /** Also proves that the key which `firstKey` waits for is drawn only when it is pressed. */
  idleMemory(seconds: number): Promise<{ memory: number }> {
    return inTerminal(this.launch(this.setup.chat), async (terminal) => {
      await sleep(seconds * 1000);

      const memory = this.arena.enclosure.residentBytes() / 1_000_000;

      if ((await terminal.screen()).includes(KEY)) {
        throw new Error(`It draws "${KEY}" by itself, so its first keystroke cannot be trusted.`);
      }

      terminal.write(KEY);
      await terminal.drawn(KEY);

      return { memory };
    });
  }

  private async takeTurn(steps: number): Promise<TurnRecord> {
    const record = this.arena.model.begin({ steps, shell: this.agent.shell, thinkingMs: THINKING_MS });

    await runToEnd(this.launch([...this.setup.headless, PROMPT]), MAX_START_MS + steps * MAX_STEP_MS);

    return record;
  }

  private launch(args: string[]): Launch {
    const { directory } = this.arena;
    const path = [...(this.agent.needsNewNode ? [newNodeFolder(directory)] : []), join(directory, 'bin')];

    return {
      command: [join(directory, this.id, this.agent.program), ...args],
      cwd: this.project,
      env: {
        PATH: [...path, '/usr/bin', '/bin'].join(':'),
        HOME: this.home,
        TMPDIR: join(this.arena.scratch, 'tmp'),
        SHELL: '/bin/bash',
        LANG: 'C.UTF-8',
        ...this.setup.env,
      },
    };
  }
}
