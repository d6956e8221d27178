/** Owns one server of one workspace: starts it, gives it one job at a time, and replaces it when it fails. */
import { once } from 'node:events';
import { messageOf } from '../../protocol/errors.ts';
import { ByteTail } from '../../workspace/processes/byte-tail.ts';
import { type Companion, startCompanion } from '../../workspace/processes/companion.ts';
import { headOf, plainText } from '../../workspace/processes/plain-text.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { type CallEdits, Comparison, type Finding } from './comparison.ts';
import type { Installation } from './discovery.ts';
import { dependencyStamp, stampFiles } from './disk.ts';
import { LanguageServer } from './language-server.ts';

const MAX_FAILURES = 3;

const JOB_TIMEOUT_SECONDS = 180;
const MAX_WAITING_EDITS = 100;
const KEPT_LOG_BYTES = 4096;
const MAX_CAUSE_CHARACTERS = 300;
/** A request can fail just before the exit that explains it. */
const EXIT_GRACE_MS = 1000;

interface ServerProcess {
  companion: Companion;
  /** Aborts when the process has ended or is no longer wanted. */
  life: AbortController;
  dependencies: string;
  comparison: Promise<Comparison>;
}

function causeIn(log: string): string {
  const lines = plainText(log).trim().split('\n');

  return headOf(lines.find((line) => /error/i.test(line)) ?? lines.at(-1) ?? '', MAX_CAUSE_CHARACTERS);
}

export class Checker {
  /** Why the server failed, each time that it did. */
  readonly failures: string[] = [];

  private readonly waiting = new Set<CallEdits>();
  private queue: Promise<unknown> = Promise.resolve();
  private jobs = 0;
  private run: ServerProcess | undefined;
  private stopping: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(
    readonly installation: Installation,
    readonly workspace: Workspace,
  ) {}

  get state(): 'busy' | 'ready' | 'stopped' | 'abandoned' {
    if (this.failures.length >= MAX_FAILURES) {
      return 'abandoned';
    }

    return this.jobs > 0 ? 'busy' : this.run ? 'ready' : 'stopped';
  }

  /** Never rejects: a server that fails has found nothing. */
  async findIntroduced(edit: CallEdits): Promise<Finding[]> {
    if (this.waiting.size >= MAX_WAITING_EDITS) {
      return [];
    }

    const isEdited = (path: string): boolean =>
      [...this.waiting].some(({ files }) => files.some((file) => file.path === path));

    this.waiting.add(edit);

    return this.enqueue(true, (comparison) => comparison.findIntroduced(edit, isEdited)).finally(() =>
      this.waiting.delete(edit),
    );
  }

  findRemaining(findings: Finding[]): Promise<Finding[]> {
    return this.enqueue(false, (comparison) => comparison.findRemaining(findings));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.end(this.run);
    await this.queue;
    await this.stopping;
  }

  private enqueue(
    mayStart: boolean,
    job: (comparison: Comparison) => Promise<Finding[]>,
  ): Promise<Finding[]> {
    const result = this.queue.then(async () => {
      try {
        const run = await this.currentRun(mayStart);

        return run ? await this.attempt(run, job) : [];
      } catch (error) {
        this.failures.push(messageOf(error));

        return [];
      } finally {
        this.jobs--;
      }
    });

    this.jobs++;
    this.queue = result;

    return result;
  }

  private async attempt(
    run: ServerProcess,
    job: (comparison: Comparison) => Promise<Finding[]>,
  ): Promise<Finding[]> {
    const timer = setTimeout(
      () => this.end(run, `no answer in ${JOB_TIMEOUT_SECONDS} s`),
      JOB_TIMEOUT_SECONDS * 1000,
    );

    try {
      return await job(await run.comparison);
    } catch (error) {
      if (!run.life.signal.aborted) {
        await once(run.life.signal, 'abort', { signal: AbortSignal.timeout(EXIT_GRACE_MS) }).catch(() => {});
      }

      this.end(run, causeIn(messageOf(error)));

      return [];
    } finally {
      clearTimeout(timer);
    }
  }

  private async currentRun(mayStart: boolean): Promise<ServerProcess | undefined> {
    const dependencies = await dependencyStamp(this.workspace, this.installation);

    if (this.run?.dependencies !== dependencies) {
      this.end(this.run);
    }

    if (mayStart && !this.run && !this.isClosed && this.state !== 'abandoned') {
      this.run = await this.start(dependencies);
    }

    if (this.isClosed) {
      this.end(this.run);
    }

    return this.run;
  }

  private async start(dependencies: string): Promise<ServerProcess> {
    const { workspace, installation } = this;
    const { path, program, language, env } = installation;
    const companion = await startCompanion({
      command: path,
      args: program.args ?? [],
      cwd: workspace.root,
      env,
    });
    const life = new AbortController();
    const log = new ByteTail(KEPT_LOG_BYTES);
    const server = new LanguageServer(companion, installation, workspace.root, life.signal);
    const comparison = Promise.all([stampFiles(workspace, language, life.signal), server.initialize()]).then(
      ([stamps]) => new Comparison(server, workspace, language, stamps, life.signal),
    );
    const run = { companion, life, dependencies, comparison };

    // The job that waits for it reports a failure, but there is none after a close.
    comparison.catch(() => {});
    companion.stderr.on('data', (chunk: Buffer) => log.add(chunk));
    void companion.ended.then((ending) =>
      this.end(run, [ending, causeIn(log.take().toString())].filter(Boolean).join(': ')),
    );

    return run;
  }

  private end(run: ServerProcess | undefined, failure?: string): void {
    if (!run || run.life.signal.aborted) {
      return;
    }

    if (failure !== undefined) {
      this.failures.push(failure);
    }

    this.run = undefined;
    run.life.abort();
    this.stopping = Promise.all([this.stopping, run.companion.stop()]);
  }
}
