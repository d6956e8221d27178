/** One workspace's checkpoints on disk: a git directory of our own, and the files beside it. */

import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, parse, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryOr } from '../../platform/fallback.ts';
import { hashOf, writeAtomically } from '../../platform/files.ts';
import { isWithin as holds, repositoryTopOf, resolvePath } from '../../platform/paths.ts';
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import type { ProtectedPaths } from '../bounds/protected-paths.ts';
import { createRepository, type GitOptions, type GitResult, runStoreGit } from './git.ts';
import { LIMITS, type Limits } from './limits.ts';
import { isWithin, type Name, nameOf, readable } from './names.ts';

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
  /** Their content stays in the store only while some undo needs it. */
  protectedPaths?: ProtectedPaths;
  limits?: Partial<Limits>;
}

/** The search stops short of the `fences`. */
function topOf(root: string, fences: readonly string[]): string {
  const top = repositoryTopOf(root) ?? root;

  return [parse(top).root, ...fences].some((fence) => holds(top, fence)) ? root : top;
}

export class Store {
  readonly root: string;
  /** The top of the repository that the workspace is a folder of, or else `root`. */
  readonly top: string;
  readonly limits: Limits;
  /** What this object has added to the store and not yet counted towards its quota. */
  addedBytes = 0;

  private readonly directory: string;
  private readonly ownNames: Name[];

  constructor(private readonly options: StoreOptions) {
    const { root, directory, ownDirectories, limits } = options;

    this.root = root;
    this.limits = { ...LIMITS, ...limits };
    this.directory = join(directory, hashOf(Buffer.from(root)).slice(0, 24));

    const real = (path: string): string => resolvePath({ root, home: root }, path);
    const own = [directory, ...ownDirectories].map(real);

    // A repository of dotfiles is no project, and a copy in our own directory is no part of what lies round it.
    this.top = topOf(root, [
      real(options.env.HOME ?? options.env.USERPROFILE ?? '/'),
      ...own.filter((path) => holds(path, root)),
    ]);
    this.ownNames = own.filter((path) => !holds(path, root)).map((path) => nameOf(root, path));
  }

  /** Undefined for a path outside `top`. */
  nameOf(path: string): Name | undefined {
    return holds(this.top, path) ? nameOf(this.root, path) : undefined;
  }

  isProtected(name: Name): boolean {
    // A checkpoint asks about every file, and a plain name needs neither decoding nor tidying.
    const path =
      sep === '/' && this.root !== sep && !/^\.\/\.\.|[\x80-\xff]/.test(name)
        ? this.root + name.slice(1)
        : join(this.root, readable(name));

    return this.options.protectedPaths?.covers(path) ?? false;
  }

  /** Changes with the user's list of protected paths. */
  get protection(): string {
    return JSON.stringify([this.options.protectedPaths?.paths, this.options.protectedPaths?.globs]);
  }

  path(...parts: string[]): string {
    return join(this.directory, ...parts);
  }

  /** A path that is cleared away with the lock. */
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

  /** One process at a time runs in here. Outside it, a running turn only adds objects and writes its own files. */
  async locked<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    let release: (() => void) | undefined;

    try {
      release = await this.waitForLock(signal);
      createRepository(this.path('git'));
      this.clearScratch();

      for (const folder of ['scratch', 'indexes', 'running', 'turns']) {
        mkdirSync(this.path(folder), { recursive: true, mode: 0o700 });
      }

      return await work().finally(() => this.clearScratch());
    } catch (error) {
      throw this.explain(error);
    } finally {
      release?.();
    }
  }

  /** Puts an error of the file system in words for the user. */
  explain(error: unknown): unknown {
    return error instanceof BananaError || !systemCodeOf(error)
      ? error
      : new BananaError('storage', `Cannot use the checkpoints in ${this.directory}: ${messageOf(error)}.`);
  }

  run(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    return runStoreGit(this.path('git'), this.options.env, args, options);
  }

  async git(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    return (await this.run(args, options)).output;
  }

  async gitText(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.git(args, options)).toString().trim();
  }

  list(folder: string): string[] {
    return existsSync(this.path(folder)) ? readdirSync(this.path(folder)).sort() : [];
  }

  /** Undefined for a file that is missing or damaged. */
  read<Value>(...parts: string[]): Value | undefined {
    return tryOr(() => JSON.parse(readFileSync(this.path(...parts), 'utf8')), undefined);
  }

  write(value: object, ...parts: string[]): void {
    this.writeText(JSON.stringify(value), ...parts);
  }

  writeText(text: string, ...parts: string[]): void {
    writeAtomically(this.path(...parts), text, { flush: false, temporary: this.scratchPath() });
  }

  remove(...parts: string[]): void {
    rmSync(this.path(...parts), { recursive: true, force: true, maxRetries: 3 });
  }

  private clearScratch(): void {
    for (const name of this.list('scratch')) {
      this.remove('scratch', name);
    }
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
