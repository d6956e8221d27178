/** Who else works in the folder during a turn: the user, between its steps, and a second chat. */
import * as fs from 'node:fs';
import { join } from 'node:path';
import type { RecordedRequest, Reply, ScriptedCall } from '../tests/support/model-server/script.ts';
import type { FaultKind } from './faults.ts';
import type { Machine, Run } from './machine.ts';
import type { Random } from './random.ts';
import type { Item, Tree } from './tree.ts';
import { file, inEndingsOf, type Job } from './work.ts';

const SECOND_PROMPT = 'Second chat: leave a note.';

const USERS_FILE = 'mine.md';
const SECOND_CHATS_FILE = 'theirs.md';

/** It gives the same result before a job's change to that file as after it. */
interface Edit {
  by: 'user' | 'second chat';
  name: string;
  apply(item: Item | undefined): Item | undefined;
}

function appending(by: Edit['by'], name: string, line: string): Edit {
  return { by, name, apply: (item) => item && { ...item, content: item.content + line } };
}

function withEdits(tree: Tree, edits: Edit[]): Tree {
  const edited = { ...tree };

  for (const { name, apply } of edits) {
    edited[name] = apply(edited[name]);
  }

  return edited;
}

export function isSecondChats({ raw }: RecordedRequest): boolean {
  return raw.includes(SECOND_PROMPT);
}

export class Others {
  private readonly edits: Edit[] = [];
  /** Files that a job changes, and that can take a line at their end at any time. */
  private readonly shared: string[];
  private readonly untouched: string[];
  private second: { run: Promise<Run>; release(): void } | undefined;
  private secondReplies: (() => Promise<Reply>)[] = [];
  private isOver = false;

  constructor(
    private readonly machine: Machine,
    private readonly random: Random,
    private readonly kind: FaultKind,
    private readonly before: Tree,
    private readonly jobs: Job[],
  ) {
    // When the end of a call could not be recorded, undo rightly leaves a file that was edited since.
    this.shared = kind === 'full checkpoints' ? [] : jobs.flatMap(({ shares }) => shares ?? []);
    this.untouched = Object.keys(before)
      .filter((name) => name.endsWith('.txt') && !jobs.some(({ leaves }) => name in leaves))
      .sort();
  }

  get counts(): Record<string, number> {
    const count = (by: Edit['by'], names?: string[]): number =>
      this.edits.filter((edit) => edit.by === by && (names?.includes(edit.name) ?? true)).length;

    return {
      'edits by the user in a turn': count('user'),
      "  in the turn's own files": count('user', this.shared),
      'edits by a second chat': count('second chat'),
      "  in the other's own files": count('second chat', this.shared),
    };
  }

  get names(): string[] {
    return this.edits.map(({ name }) => name);
  }

  get hasSecondChat(): boolean {
    return this.second !== undefined;
  }

  /** The workspace with the edits so far, and with nothing of the turn's. */
  treeWith(...authors: Edit['by'][]): Tree {
    return withEdits(
      this.before,
      this.edits.filter(({ by }) => authors.includes(by)),
    );
  }

  /** The jobs, with the edits so far in what they leave. */
  get editedJobs(): Job[] {
    const edited = (tree: Tree): Tree =>
      withEdits(
        tree,
        this.edits.filter(({ name }) => name in tree),
      );

    return this.jobs.map((job) => ({ ...job, leaves: edited(job.leaves), partly: job.partly?.map(edited) }));
  }

  /** It makes one change, and is then kept waiting with its turn open, so that it is the earlier of the two. */
  async startSecondChat(): Promise<void> {
    const name = this.pickFile();
    const line = inEndingsOf(this.before[name] as Item, `by a second chat, ${this.random.below(1e9)}\n`);
    const calls: ScriptedCall[] = [
      { name: 'write_file', args: { filepath: SECOND_CHATS_FILE, content: 'A note.\n' } },
      { name: 'execute_command', args: { command: `printf ${JSON.stringify(line)} >> '${name}'` } },
    ];
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });

    await new Promise<unknown>((isWaiting) => {
      this.secondReplies = [
        async (): Promise<Reply> => ({ calls: calls.slice(0, 1) }),
        async (): Promise<Reply> => {
          this.edits.push({ by: 'second chat', name: SECOND_CHATS_FILE, apply: () => file('A note.\n') });
          isWaiting(true);
          await released;
          this.edits.push(appending('second chat', name, line));

          return { calls: calls.slice(1) };
        },
      ];
      this.second = { run: this.machine.run(['run', '--yolo', '--prompt', SECOND_PROMPT]), release };
      void this.second.run.then(isWaiting);
    });
  }

  async replyToSecondChat(): Promise<Reply> {
    return (await this.secondReplies.shift()?.()) ?? { text: 'The note is left.' };
  }

  /** Called the moment that a request of the turn has arrived. */
  async betweenSteps(): Promise<void> {
    if (!this.isOver && this.kind !== 'full workspace' && this.random.oneIn(2)) {
      this.editAsUser();
    }

    if (this.second && this.random.oneIn(3)) {
      this.second.release();
      await this.second.run;
    }
  }

  /** Resolves to the second chat's run, if there was one. */
  async finish(): Promise<Run | undefined> {
    this.isOver = true;
    this.second?.release();

    return this.second?.run;
  }

  private pickFile(): string {
    return this.random.pick(this.shared.length > 0 && !this.random.oneIn(3) ? this.shared : this.untouched);
  }

  private editAsUser(): void {
    const { random, machine, kind } = this;
    const text = `by the user, ${random.below(1e9)}\n`;

    if (!random.oneIn(3)) {
      const name = this.pickFile();
      const line = inEndingsOf(this.before[name] as Item, text);

      fs.appendFileSync(join(machine.workspace, name), line);
      this.edits.push(appending('user', name, line));
    } else if (this.treeWith('user')[USERS_FILE] && kind !== 'full checkpoints') {
      fs.rmSync(join(machine.workspace, USERS_FILE));
      this.edits.push({ by: 'user', name: USERS_FILE, apply: () => undefined });
    } else {
      fs.writeFileSync(join(machine.workspace, USERS_FILE), text);
      this.edits.push({ by: 'user', name: USERS_FILE, apply: () => file(text) });
    }
  }
}
