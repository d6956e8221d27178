/** What was done in a worktree, and how it is merged into the user's checkout. */
import { join } from 'node:path';
import type { FileChange } from '../../protocol/receipt.ts';
import {
  type Change,
  directoryEntry,
  type Entry,
  EXECUTABLE,
  hasRealParents,
  PERMISSION_BITS,
  statusAt,
} from '../checkpoints/entries.ts';
import { ancestorsOf, type Name, readable } from '../checkpoints/names.ts';
import { parseRawDiff, type TreeFile } from '../checkpoints/objects.ts';
import { countLines } from '../checkpoints/patch.ts';
import { type Conflict, Planner } from '../checkpoints/plan.ts';
import { carryOut } from '../checkpoints/writing.ts';
import { presentTree, type Worktree } from './worktree.ts';

const ANY_EXECUTE = 0o111;
const ANY_READ = 0o444;

export interface Work {
  /** The project's files at the end. */
  tree: string;
  /** Files only, each with git's idea of its mode. */
  changes: Change[];
  /** Paths are from the top of the checkout. */
  files: FileChange[];
  /** For `git apply`, with binary files and without protected ones. */
  patch: Buffer;
  /** The protected ones of `files`. */
  withheld: FileChange[];
}

export interface Merge {
  steps: Change[];
  conflicts: Conflict[];
}

function entryOf(file: TreeFile | undefined): Entry | null {
  if (!file) {
    return null;
  }

  const mode = Number.parseInt(file.gitMode, 8) & PERMISSION_BITS;

  return { kind: file.gitMode === '120000' ? 'link' : 'file', blob: file.blob, mode };
}

export async function readWork(worktree: Worktree): Promise<Work> {
  const { store, base } = worktree;
  const tree = await presentTree(worktree);
  const trees = [base, tree];
  const differences = parseRawDiff(await store.git(['diff-tree', '-r', '--raw', '-z', ...trees]));
  const changes = [...differences].map(([name, { before, after }]) => ({
    name,
    before: entryOf(before),
    after: entryOf(after),
  }));

  const files = await countLines(store, changes);
  const withheld = files.filter(({ path }) => worktree.isProtected(join(worktree.original, path)));
  const exclusions = withheld.map(({ path }) => `:(top,exclude,literal)${path}`);
  const patch = await store.git(['diff-tree', '-r', '--binary', ...trees, '--', ...exclusions]);

  return { tree, changes, files, patch, withheld };
}

/** Empty where the tree has no such file. */
export function textIn({ store }: Worktree, tree: string, path: string): Promise<string> {
  return store.git(['cat-file', 'blob', `${tree}:${path}`]).then(String, () => '');
}

/** Git knows only whether a file is executable. The other bits are those of `actual`. */
function withMode(entry: Entry | null, actual: number | undefined): Entry | null {
  if (entry?.kind !== 'file' || actual === undefined) {
    return entry;
  }

  const bits = actual & PERMISSION_BITS;

  if ((bits & EXECUTABLE) === (entry.mode & EXECUTABLE)) {
    return { ...entry, mode: bits };
  }

  return { ...entry, mode: entry.mode & EXECUTABLE ? bits | ((bits & ANY_READ) >> 2) : bits & ~ANY_EXECUTE };
}

function modeAt(top: string, name: Name, kind: 'isFile' | 'isDirectory'): number | undefined {
  const status = hasRealParents(top, name) ? statusAt(top, name) : undefined;

  return status?.[kind]() ? status.mode & PERMISSION_BITS : undefined;
}

/** The planner takes changes back, so it is given the way from the work to the start. */
function reversedChanges({ original, copy }: Worktree, changes: readonly Change[]): Change[] {
  const reversed = new Map<Name, Change>();

  for (const { name, before, after } of changes) {
    const mode = modeAt(original, name, 'isFile') ?? modeAt(copy, name, 'isFile');

    reversed.set(name, { name, before: withMode(after, mode), after: withMode(before, mode) });
  }

  for (const name of new Set(changes.flatMap(({ name, after }) => (after ? [] : ancestorsOf(name))))) {
    const mode = modeAt(original, name, 'isDirectory');

    if (mode !== undefined && modeAt(copy, name, 'isDirectory') === undefined) {
      reversed.set(name, { name, before: reversed.get(name)?.before ?? null, after: directoryEntry(mode) });
    }
  }

  return [...reversed.values()];
}

/** A three-way merge with the user's files as they are now. It touches none of them. */
export async function planMerge(worktree: Worktree, { changes }: Work): Promise<Merge> {
  const planner = new Planner(worktree.store, false);
  const steps = await planner.reverse(reversedChanges(worktree, changes));

  return { steps, conflicts: planner.conflicts };
}

/** The absolute paths of all that the steps write or delete. */
export function pathsOf({ original }: Worktree, { steps }: Merge): string[] {
  return steps.map(({ name }) => join(original, readable(name)));
}

/** All or nothing: when a step fails, those that were made are taken back. Returns the failures, in words. */
export async function carryOutMerge({ store }: Worktree, { steps }: Merge): Promise<string[]> {
  const failures = await carryOut(store, steps);

  return failures.length === 0
    ? []
    : [...failures, ...(await carryOut(store, await new Planner(store, false).reverse(steps)))];
}
