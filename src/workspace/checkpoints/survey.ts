/** Finds what differs from the last snapshot. Git compares the files it knows; new directories are walked here. */
import { accessSync, constants, type Stats } from 'node:fs';
import { childrenOf, PERMISSION_BITS, statusAt } from './entries.ts';
import { findIgnored } from './ignore-rules.ts';
import {
  ancestorsOf,
  isIgnoreFile,
  locate,
  type Name,
  nameFromGit,
  parentOf,
  ROOT,
  splitFields,
} from './names.ts';
import { parseRawDiff } from './objects.ts';
import { type Found, type Skip, type State, stampOf } from './state.ts';
import type { Store } from './store.ts';

export interface SurveyRequest {
  index: string;
  /** Covered whatever the ignore rules say. */
  forced: readonly Name[];
  isLate(): boolean;
}

function isReadable(root: string, name: Name): boolean {
  try {
    accessSync(locate(root, name), constants.R_OK);

    return true;
  } catch {
    return false;
  }
}

export class Survey {
  readonly directories: Record<Name, number> = {};
  readonly skipped: Record<Name, Skip> = {};
  /** To take out of the index, before anything is put in. */
  readonly dropped: Name[] = [];
  /** The blobs of the files that are covered no more. */
  readonly lostBlobs: string[] = [];
  /** Covered or forced files to read again. */
  readonly changed: Found[] = [];
  /** Files that are new to the store, the shallowest first. */
  readonly fresh: Found[] = [];

  private entries = 0;
  private bytes = 0;

  constructor(
    private readonly store: Store,
    private readonly previous: State,
    private readonly request: SurveyRequest,
  ) {}

  async run(): Promise<void> {
    const options = { index: this.request.index, workTree: this.store.root };
    const listing = Promise.all([
      this.store.git(['diff-files', '--raw', '-z'], options),
      this.store.git(
        ['ls-files', '-z', '--others', '--directory', '--exclude-standard', '--exclude=!.gitignore'],
        options,
      ),
    ]);

    for (const name of Object.keys(this.previous.directories)) {
      this.noteDirectory(name);
    }

    const [differing, others] = await listing;
    const dirty = parseRawDiff(differing);
    const newcomers = new Set(splitFields(others).map(nameFromGit));

    for (const [name, { before }] of dirty) {
      const status = this.statusOf(name);

      if (status && this.canHold(name, status)) {
        this.changed.push({ name, status });
        continue;
      }

      this.dropped.push(name);
      this.lostBlobs.push(before?.blob ?? '');

      // Git does not list a directory that has taken a file's place.
      if (status?.isDirectory()) {
        newcomers.add(name);
      }
    }

    this.entries = this.previous.files - this.lostBlobs.length + Object.keys(this.directories).length;
    this.bytes = this.previous.coveredBytes;
    await this.walk([...newcomers]);
    this.revisitWatched(dirty);
  }

  skipPartOf(directory: Name): void {
    this.skipped[directory] = { reason: 'limit', stamp: '' };
  }

  /** Nothing is seen through a symlink, as only real directories are ever noted. */
  private statusOf(name: Name): Stats | undefined {
    const parent = parentOf(name);

    return parent === ROOT || parent in this.directories ? statusAt(this.store.root, name) : undefined;
  }

  private noteDirectory(name: Name, status = this.statusOf(name)): void {
    if (status?.isDirectory()) {
      this.directories[name] = status.mode & PERMISSION_BITS;
    }
  }

  private canHold(name: Name, status: Stats): boolean {
    if (!status.isFile()) {
      return status.isSymbolicLink();
    }

    const isLarge = status.size > this.store.limits.fileBytes;

    if (isLarge || !isReadable(this.store.root, name)) {
      this.skipped[name] = { reason: isLarge ? 'size' : 'unreadable', stamp: stampOf(status) };

      return false;
    }

    return true;
  }

  /** The forced files, and those whose changes git may overlook. No limit but a file's size holds them back. */
  private revisitWatched(dirty: ReadonlyMap<Name, unknown>): void {
    const { watched } = this.previous;

    for (const name of this.request.forced) {
      for (const ancestor of ancestorsOf(name).filter((directory) => !(directory in this.directories))) {
        this.noteDirectory(ancestor);
      }
    }

    for (const name of new Set([...Object.keys(watched), ...this.request.forced])) {
      const status = dirty.has(name) ? undefined : this.statusOf(name);

      if (!status || stampOf(status) === watched[name]) {
        continue;
      }

      // Git would go by its own record, and not read the file again.
      if (name in watched) {
        this.dropped.push(name);
      }

      if (this.canHold(name, status)) {
        this.changed.push({ name, status });
      }
    }
  }

  private get isFull(): boolean {
    const { entries, coveredBytes } = this.store.limits;

    return this.entries >= entries || this.bytes >= coveredBytes || this.request.isLate();
  }

  /** Level by level, so that a limit cuts off the deepest files. Nested repositories are walked like any folder. */
  private async walk(newcomers: Name[]): Promise<void> {
    let level = newcomers;

    while (level.length > 0) {
      const children = level.flatMap((name) => this.admit(name));
      const ignored = await findIgnored(this.store, children);

      level = children.filter((name) => !ignored.has(name) || isIgnoreFile(name));
    }
  }

  /** Returns the paths beneath it to look at next. */
  private admit(name: Name): Name[] {
    if (this.store.isOffLimits(name)) {
      return [];
    }

    if (this.isFull) {
      this.skipPartOf(parentOf(name));

      return [];
    }

    const status = this.statusOf(name);

    if (status?.isDirectory()) {
      const children = childrenOf(this.store.root, name);

      this.entries += name in this.directories ? 0 : 1;
      this.noteDirectory(name, status);

      if (!children) {
        this.skipped[name] = { reason: 'unreadable', stamp: stampOf(status) };
      }

      return children ?? [];
    }

    if (status && this.canHold(name, status)) {
      this.fresh.push({ name, status });
      this.entries += 1;
      this.bytes += status.size;
    }

    return [];
  }
}
