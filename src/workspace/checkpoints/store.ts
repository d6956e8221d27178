/** One workspace's checkpoints on disk: a git directory of our own, and the files beside it. */
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { hashOf } from '../files.ts';
import { resolvePath } from '../paths.ts';
import { createRepository, type GitOptions, type GitResult, runGit } from './git.ts';
import { LIMITS, type Limits } from './limits.ts';
import { isWithin, type Name, nameOf, ROOT } from './names.ts';

const LOCK_WAIT_MS = 60_000;
const LOCK_POLL_MS = 50;

export interface StoreOptions {
  /** The workspace, with symlinks resolved. */
  root: string;
  /** Holds the store of every workspace. */
  directory: string;
  env: Environment;
  /** The program's own directories, which are never covered, even when they lie in the workspace. */
  ownDirectories: readonly string[];
  /** Takes `name` until the result is called or this process dies. Undefined when it is taken. */
  claim(directory: string, name: string): (() => void) | undefined;
  limits?: Partial<Limits>;
}

export class Store {
  readonly root: string;
  readonly limits: Limits;

  private readonly directory: string;
  private readonly ownNames: Name[];

  constructor(private readonly options: StoreOptions) {
    const { root, directory, ownDirectories, limits } = options;

    this.root = root;
    this.limits = { ...LIMITS, ...limits };
    this.directory = join(directory, hashOf(Buffer.from(root)).slice(0, 24));
    this.ownNames = [directory, ...ownDirectories]
      .flatMap((path) => nameOf(root, resolvePath({ root, home: root }, path)) ?? [])
      .filter((name) => name !== ROOT);
  }

  path(...parts: string[]): string {
    return join(this.directory, ...parts);
  }

  /** A path that is cleared away when the lock is next taken. */
  scratchPath(): string {
    return this.path('scratch', randomUUID());
  }

  /** Repositories' own data and ours. */
  isOffLimits(name: Name): boolean {
    return /\/\.git(\/|$)/i.test(name) || this.ownNames.some((own) => isWithin(own, name));
  }

  claim(name: string): (() => void) | undefined {
    return this.options.claim(this.path('claims'), name);
  }

  /** Everything that writes to the store runs in here, one process at a time. */
  async locked<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    let release: (() => void) | undefined;

    try {
      release = await this.waitForLock(signal);
      createRepository(this.path('git'));
      rmSync(this.path('scratch'), { recursive: true, force: true, maxRetries: 3 });

      for (const folder of ['scratch', 'indexes', 'open', 'turns']) {
        mkdirSync(this.path(folder), { recursive: true, mode: 0o700 });
      }

      return await work();
    } catch (error) {
      throw error instanceof BananaError || !systemCodeOf(error)
        ? error
        : new BananaError('storage', `Cannot use the checkpoints in ${this.directory}: ${messageOf(error)}.`);
    } finally {
      release?.();
    }
  }

  run(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    return runGit(this.path('git'), this.options.env, args, options);
  }

  async git(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    return (await this.run(args, options)).output;
  }

  async gitText(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.git(args, options)).toString().trim();
  }

  list(folder: string): string[] {
    return readdirSync(this.path(folder)).sort();
  }

  /** Undefined for a file that is missing or damaged. */
  read<Value>(...parts: string[]): Value | undefined {
    try {
      return JSON.parse(readFileSync(this.path(...parts), 'utf8'));
    } catch {
      return undefined;
    }
  }

  write(value: object, ...parts: string[]): void {
    const temporary = this.scratchPath();

    writeFileSync(temporary, JSON.stringify(value), { mode: 0o600 });
    renameSync(temporary, this.path(...parts));
  }

  remove(...parts: string[]): void {
    rmSync(this.path(...parts), { force: true });
  }

  private async waitForLock(signal: AbortSignal | undefined): Promise<() => void> {
    const deadline = Date.now() + LOCK_WAIT_MS;

    while (Date.now() < deadline) {
      const release = this.claim('store');

      if (release) {
        return release;
      }

      // At random, so that two who both stepped back do not meet again.
      await sleep(Math.random() * LOCK_POLL_MS);
      signal?.throwIfAborted();
    }

    throw new BananaError(
      'storage',
      `Another Banana has held this workspace's checkpoints for a minute. If none is running, delete ${this.path('claims')}.`,
    );
  }
}
