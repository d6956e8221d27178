/** Walks the tree, and finds the files that differ from the last snapshot. It reads none of them. */
import type { Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isTemporaryName } from '../../platform/temporary-files.ts';
import { BananaError } from '../../protocol/errors.ts';
import { isBulky, kindByName, sampleOf } from './bulk.ts';
import {
  childrenOf,
  directoryEntry,
  type FileStatus,
  hasRealParents,
  isSame,
  isSpelledAsOnDisk,
  PERMISSION_BITS,
  statusAt,
} from './entries.ts';
import { findIgnored } from './ignore-rules.ts';
import { lastPartOf, type Name, nameOf, ROOT } from './names.ts';
import { type Seen, type Skip, type Snapshot, stampOf } from './state.ts';
import type { Store } from './store.ts';

export interface SurveyRequest {
  previous: Snapshot['files'];
  top: string;
  forced: ReadonlySet<Name>;
  /** Within a turn, a directory that was covered stays so, and one that was left out too. */
  startsTurn?: boolean;
  /** The rules have changed, so what `previous` says of them does not hold. */
  hasNewRules?: boolean;
  /** Lets other work run now and then. */
  pause(): Promise<void> | undefined;
  onUnread(file: Found): void;
}

/** A file that has to be read. It holds no `Stats`, since so many of those keep the collector busy. */
export interface Found extends FileStatus {
  name: Name;
  stamp: string;
  size: number;
  ctimeMs: number;
  isIgnored: boolean;
  /** Set while git is at work on `blob`. */
  hashing: Promise<void> | undefined;
  blob: string | undefined;
}

export class TooManyFiles extends BananaError {
  constructor({ root, limits }: Store) {
    super(
      'storage',
      `${root} holds over ${limits.entries.toLocaleString('en')} files, too many for a checkpoint. Start in a smaller folder, or add the bulk to .gitignore.`,
    );
  }
}

interface Candidate {
  name: Name;
  /** Undefined until git has been asked. */
  isIgnored: boolean | undefined;
  isInIgnored: boolean;
}

export class Survey {
  readonly files = new Map<Name, Seen>();
  /** The shallowest first. */
  readonly unread: Found[] = [];
  /** Of the covered files in `files`. */
  bytes = 0;

  constructor(
    private readonly store: Store,
    private readonly request: SurveyRequest,
  ) {}

  /** Level by level, so that git is asked about many names at once, and only about new ones. */
  async run(): Promise<void> {
    const { store, request } = this;
    const unvisited = new Set(request.forced);

    for (let level = this.firstLevel(); level.length > 0; ) {
      level = await this.visitLevel(level, unvisited);
    }

    for (const name of unvisited) {
      const status = hasRealParents(store.root, name) ? statusAt(store.root, name) : undefined;

      if (status && !store.isOffLimits(name) && isSpelledAsOnDisk(store.root, name)) {
        this.visitFile(name, status, true);
      }
    }
  }

  /** Returns the next level. */
  private async visitLevel(level: Candidate[], unvisited: Set<Name>): Promise<Candidate[]> {
    const { store, request } = this;
    const next: Candidate[] = [];

    for await (const [batch, ignored] of this.judge(level)) {
      for (const { name, isIgnored = ignored.has(name), isInIgnored } of batch) {
        const pause = request.pause();

        if (pause) {
          await pause;
        }

        unvisited.delete(name);

        for (const child of this.visit(name, isIgnored, isInIgnored)) {
          next.push(this.candidateOf(child, isIgnored));
        }

        if (this.files.size + this.unread.length + next.length > store.limits.entries) {
          throw new TooManyFiles(store);
        }
      }
    }

    return next;
  }

  /** Yields a level in batches, each with its names that git ignores. Git judges the next while one is visited. */
  private async *judge(level: Candidate[]): AsyncGenerator<[Candidate[], Set<Name>]> {
    const { store, request } = this;
    const size = store.limits.judgedNames;
    const ask = (batch: Candidate[]): Promise<Set<Name>> => {
      const unjudged = batch.filter(({ isIgnored }) => isIgnored === undefined).map(({ name }) => name);

      return findIgnored(store, unjudged, store.root, request.top);
    };
    let ahead = ask(level.slice(0, size));

    for (let start = 0; start < level.length; start += size) {
      const ignored = await ahead;

      ahead = ask(level.slice(start + size, start + 2 * size));
      // A survey that ends early never asks for it.
      ahead.catch(() => {});

      yield [level.slice(start, start + size), ignored];
    }
  }

  /** What is in the workspace, and in each folder above it as far as the top. */
  private firstLevel(): Candidate[] {
    const { root } = this.store;
    const names = childrenOf(root, ROOT);

    if (!names) {
      throw new BananaError('storage', `${root} cannot be read.`);
    }

    for (let folder = root; folder !== this.request.top; folder = dirname(folder)) {
      const wayDown = lastPartOf(nameOf('/', `/${basename(folder)}`));
      const beside = childrenOf(root, nameOf(root, dirname(folder))) ?? [];

      names.push(...beside.filter((name) => lastPartOf(name) !== wayDown));
    }

    return names.map((name) => this.candidateOf(name, false));
  }

  private candidateOf(name: Name, isInIgnored: boolean): Candidate {
    const known = this.request.hasNewRules ? undefined : this.request.previous.get(name);

    return { name, isIgnored: isInIgnored || (known && Boolean(known.isIgnored)), isInIgnored };
  }

  /** Hands on the last snapshot's object if it says the same. */
  private note(name: Name, isIgnored: boolean, seen: Seen): void {
    const known = this.request.previous.get(name);
    const isAsKnown =
      known?.stamp === seen.stamp &&
      known.skip === seen.skip &&
      Boolean(known.isIgnored) === isIgnored &&
      isSame(known.entry ?? null, seen.entry ?? null);

    this.files.set(name, isAsKnown ? known : { ...seen, ...(isIgnored && { isIgnored }) });
  }

  /** Returns the paths beneath it to look at next. Nothing is seen through a symlink. */
  private visit(name: Name, isIgnored: boolean, isInIgnored: boolean): Name[] {
    const { store } = this;

    if (store.isOffLimits(name)) {
      this.note(name, isIgnored, { stamp: '', skip: lastPartOf(name) === '.git' ? 'git' : 'cache' });

      return [];
    }

    const status = statusAt(store.root, name);

    if (!status?.isDirectory()) {
      if (status) {
        this.visitFile(name, status, isIgnored);
      }

      return [];
    }

    const skip = isIgnored ? this.reasonToSkip(name, isInIgnored) : undefined;
    const children = skip ? [] : childrenOf(store.root, name);
    const entry = directoryEntry(status.mode & PERMISSION_BITS);

    if (skip) {
      this.note(name, true, {
        stamp: skip === 'cache' ? '' : sampleOf(store.root, name, this.request.forced),
        skip,
      });
    } else {
      this.note(
        name,
        isIgnored,
        children ? { stamp: '', entry } : { stamp: stampOf(status), entry, skip: 'unreadable' },
      );
    }

    return children ?? [];
  }

  private reasonToSkip(directory: Name, isInIgnored: boolean): Skip | undefined {
    const known = this.request.startsTurn ? undefined : this.request.previous.get(directory);

    if (known?.skip === 'folder' || known?.entry?.kind === 'directory') {
      return known.skip === 'folder' ? 'folder' : undefined;
    }

    return kindByName(directory) ?? (!isInIgnored && isBulky(this.store, directory) ? 'folder' : undefined);
  }

  private visitFile(name: Name, status: Stats, isIgnored: boolean): void {
    const { previous, forced, hasNewRules } = this.request;
    const { fileBytes, ignoredFileBytes } = this.store.limits;
    const known = previous.get(name);
    const stamp = stampOf(status);

    if (known?.entry && known.stamp === stamp && !known.isRecent && !hasNewRules) {
      this.files.set(name, known);
      this.bytes += status.size;
    } else if (status.size > fileBytes && status.isFile()) {
      this.note(name, isIgnored, { stamp, skip: 'size' });
    } else if (status.size > ignoredFileBytes && isIgnored && !forced.has(name)) {
      this.note(name, isIgnored, { stamp, skip: 'ignored-size' });
    } else if ((status.isFile() || status.isSymbolicLink()) && !isTemporaryName(lastPartOf(name))) {
      const { size, mode, ctimeMs } = status;
      const isLink = status.isSymbolicLink();
      const file = {
        name,
        stamp,
        size,
        mode,
        ctimeMs,
        isLink,
        isIgnored,
        hashing: undefined,
        blob: undefined,
      };

      this.unread.push(file);
      this.request.onUnread(file);
    }
  }
}
