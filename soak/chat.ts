/** One chat of the soak: a new process for each turn, a fault, the checks, and an undo. */

import { type ModelServer, startModelServer } from '../tests/support/model-server/index.ts';
import type { RecordedRequest, Reply } from '../tests/support/model-server/script.ts';
import {
  type Blow,
  DECK,
  type Fault,
  type FaultKind,
  needsDisks,
  OUTAGE_REQUESTS,
  planFault,
} from './faults.ts';
import * as invariants from './invariants.ts';
import { Machine, type Run } from './machine.ts';
import { asksForSummary, ScriptedTurn } from './model.ts';
import { isSecondChats, Others } from './others.ts';
import { Random } from './random.ts';
import { editAsUser, plantWorkspace, readTree, type Tree } from './tree.ts';
import { Visitors } from './visitors.ts';
import { type Job, planWork } from './work.ts';

export const TURNS_A_CHAT = DECK.length;

/** One for each wire format. */
const PROVIDERS = ['claude', 'llm-server', 'openai', 'gemini', 'ollama'];
const WINDOW_TOKENS = 20_000;
const DISK_COMPLAINT = /ENOSPC|No space left|Out of diskspace/i;
const FAILED = 3;
const SIGNALLED = [null, 129, 130, 143];

export interface ChatOrder {
  seed: number;
  /** Counted from 1 across the whole soak. */
  firstTurn: number;
  lastTurn: number;
  program: string;
  hasDisks: boolean;
}

export interface TurnReport {
  turn: number;
  kind: FaultKind;
  /** Whether the program met the fault. A disk counts only if the program said that it was full. */
  struck: boolean;
  /** Other things that happened, to be summed. */
  counts: Record<string, number>;
  failure?: string;
}

function isKill({ trip, timed }: Blow = {}): boolean {
  return (timed ?? (trip && 'signal' in trip ? trip : undefined))?.signal === 'SIGKILL';
}

function wasStruck(run: Run, { trip }: Blow = {}): boolean {
  return trip && 'disk' in trip ? DISK_COMPLAINT.test(run.stdout + run.stderr) : run.wasHit;
}

class SoakedChat {
  /** The runs of the current turn, for the report of a failure. */
  runs: Run[] = [];

  private script = new ScriptedTurn([], undefined);
  private others: Others | undefined;
  /** Set for a turn that runs in the background. */
  private visitors: Visitors | undefined;
  private id: string | undefined;
  /** Once a second chat has run here, the latest chat may be that one. */
  private isAlone = true;
  /** The latest prompt that reached the model, which the chat must never forget. */
  private lastPrompt: string | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly server: ModelServer,
  ) {}

  async takeTurn(random: Random, report: TurnReport): Promise<void> {
    const { workspace } = this.machine;

    this.runs = [];
    editAsUser(workspace, random);

    const before = readTree(workspace);
    const jobs = planWork(random, before);
    const fault = planFault(report.kind, random, jobs.flatMap(({ steps }) => steps).length);
    const others = new Others(this.machine, random, report.kind, before, jobs);
    const visitors =
      report.kind === 'clients that leave or die' ? new Visitors(this.machine, random) : undefined;

    this.others = others;
    this.visitors = visitors;

    // It would meet the full disk too.
    if (this.id && !needsDisks(report.kind) && random.oneIn(3)) {
      this.isAlone = false;
      await others.startSecondChat();
    }

    const run = await this.send(`This is turn ${report.turn}.`, jobs, fault, report);
    const changed = readTree(workspace);
    const withoutTurn = others.treeWith('user', 'second chat');
    const { editedJobs } = others;
    const wentWell = run.code === 0 && !wasStruck(run, fault.turn);
    const done = editedJobs.filter((job) => wentWell || invariants.wasReportedDone(job, run));

    this.visitors = undefined;
    Object.assign(report.counts, others.counts, visitors?.counts);
    report.struck =
      Boolean(visitors?.counts['clients killed']) ||
      wasStruck(run, fault.turn) ||
      this.script.spoiledReplies > 0;
    invariants.checkFiles(withoutTurn, changed, editedJobs, done);
    this.checkTemporaryFiles(changed, fault.turn, report);

    if (fault.undo) {
      await this.spoilUndo([changed, withoutTurn, others.treeWith('user')], fault.undo, report);
    }

    await this.undoAll(others, report);
  }

  async reply(request: RecordedRequest): Promise<Reply> {
    if (this.others && isSecondChats(request)) {
      return this.others.replyToSecondChat();
    }

    const { script } = this;

    await this.visitors?.betweenSteps();
    await this.others?.betweenSteps();

    return script.reply(request);
  }

  /** The second chat began first, so its turn is undone second, or first if the other has nothing to undo. */
  private async undoAll(others: Others, report: TurnReport): Promise<void> {
    const undo = await this.run(['undo', '--yes']);
    const wasThisTurns = undo.stdout.includes(`"This is turn ${report.turn}."`);

    // It exits with 1 when the turn had changed nothing.
    invariants.checkEnding(undo, [0, 1]);
    report.counts['turns with changes undone'] = Number(wasThisTurns && undo.code === 0);

    if (others.hasSecondChat && wasThisTurns) {
      this.checkUndone(others.treeWith('user', 'second chat'), others);
      invariants.checkEnding(await this.run(['undo', '--yes']), [0]);
    }

    this.checkUndone(others.treeWith('user'), others);
  }

  private checkUndone(expected: Tree, others: Others): void {
    const undone = readTree(this.machine.workspace);

    invariants.checkNoTemporaryFile(undone);
    invariants.checkUndone(expected, undone, others.names);
  }

  /** Each turn shows that the chat survived the one before. */
  async send(prompt: string, jobs: Job[], fault: Fault, report: TurnReport): Promise<Run> {
    const steps = jobs.flatMap((job) => job.steps);

    this.script = new ScriptedTurn(steps, fault.server);

    const resume = ['--resume', ...(this.isAlone || !this.id ? [] : [this.id])];
    const run = await this.run(['run', ...resume, '--yolo', '--prompt', prompt], fault.turn);
    const requests = this.server.requests.splice(0).filter((request) => !isSecondChats(request));
    const first = requests.find((request) => !asksForSummary(request));
    const id = invariants.linesOf(run)[0]?.data?.session_id;
    const { lastPrompt } = this;

    if (this.server.refusals.length > 0) {
      throw new invariants.Broken('every request is valid', this.server.refusals.join(' '));
    }

    if (id && this.id && id !== this.id) {
      throw new invariants.Broken('the chat resumes', `It went on as ${id}, not as ${this.id}.`);
    }

    if (first && lastPrompt && !first.raw.includes(lastPrompt)) {
      throw new invariants.Broken('the chat resumes', `The request lacks "${lastPrompt}"`);
    }

    invariants.checkEnding(run, this.allowedCodes(run, fault));

    if (first) {
      this.id ??= id;
      this.lastPrompt = prompt;
    }

    for (const [name, count] of Object.entries({
      requests: requests.length,
      resumes: Number(Boolean(first && lastPrompt)),
      compactions: run.stderr.match(/Summarised the|Trimmed tool output/g)?.length ?? 0,
      'torn logs passed over': Number(run.stderr.includes('Dropped from')),
    })) {
      report.counts[name] = (report.counts[name] ?? 0) + count;
    }

    return run;
  }

  private allowedCodes(run: Run, { turn }: Fault): (number | null)[] {
    if (this.script.spoiledReplies === OUTAGE_REQUESTS) {
      // An outage that takes only a summary is a warning.
      return run.stderr.includes('could not be compacted') ? [0] : [FAILED];
    }

    if (!wasStruck(run, turn)) {
      return [0];
    }

    return turn?.trip && 'disk' in turn.trip ? [0, FAILED] : [0, ...SIGNALLED];
  }

  private async spoilUndo(states: Tree[], blow: Blow, report: TurnReport): Promise<void> {
    const run = await this.run(['undo', '--yes'], blow);
    const now = readTree(this.machine.workspace);

    report.struck = wasStruck(run, blow);
    invariants.checkEnding(run, [0, 1, ...(report.struck ? [FAILED, null] : [])]);
    invariants.checkPartialUndo(states, now);
    this.checkTemporaryFiles(now, blow, report);
  }

  /** A killed process cannot tidy up. Its successor must, and that is checked after the undo. */
  private checkTemporaryFiles(tree: Tree, blow: Blow | undefined, { counts }: TurnReport): void {
    if (isKill(blow)) {
      counts['kills in the middle of a write'] = invariants.temporaryFilesIn(tree).length;
    } else {
      invariants.checkNoTemporaryFile(tree);
    }
  }

  private async run(args: string[], blow?: Blow): Promise<Run> {
    const run = await (this.visitors?.run(args) ?? this.machine.run(args, blow));
    const second = await this.others?.finish();

    this.runs.push(run);

    if (second) {
      invariants.checkEnding(second, [0]);
    }

    await invariants.checkProcesses(this.machine);

    return run;
  }
}

function explain(error: unknown, runs: Run[]): string {
  const said = runs.map(({ code, stdout, stderr }, index) =>
    [`Run ${index + 1} exited with ${code}.`, stderr, ...(stdout.match(/"error":".*?"|^[^{].*/gm) ?? [])]
      .join('\n')
      .trim(),
  );

  return [error instanceof invariants.Broken ? error.message : (error as Error).stack, ...said].join('\n');
}

/** Stops at the first failure, since the turns after it would start from damage. */
export async function soakChat(order: ChatOrder, onTurn: (report: TurnReport) => void): Promise<void> {
  const { seed, firstTurn, lastTurn, program, hasDisks } = order;
  const random = new Random(seed, 'chat', firstTurn);
  const provider = PROVIDERS[Math.floor(firstTurn / TURNS_A_CHAT) % PROVIDERS.length] as string;
  const server = await startModelServer((request) => chat.reply(request));
  const machine = new Machine(program, hasDisks, {
    provider,
    model: 'scripted',
    apiKey: 'not-a-real-key',
    providers: { [provider]: { baseUrl: server.url, contextWindow: WINDOW_TOKENS } },
  });
  const chat: SoakedChat = new SoakedChat(machine, server);
  const kinds = random.shuffled(DECK).slice(0, lastTurn - firstTurn + 1);

  process.once('exit', () => machine.remove());

  try {
    plantWorkspace(machine.workspace, random);

    for (const [index, dealt] of kinds.entries()) {
      const turn = firstTurn + index;
      const kind = needsDisks(dealt) && !hasDisks ? 'none' : dealt;
      const report: TurnReport = { turn, kind, struck: false, counts: {} };

      try {
        await chat.takeTurn(new Random(seed, 'turn', turn), report);

        if (turn === lastTurn) {
          await chat.send('Are you still there?', [], {}, report);
        }
      } catch (error) {
        return onTurn({ ...report, failure: explain(error, chat.runs) });
      }

      onTurn(report);
    }
  } finally {
    await server.close();
  }
}
