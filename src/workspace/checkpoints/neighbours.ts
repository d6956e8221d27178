/**
 * How turns that work on the same files at once, in any process, tell each other what they did. While a turn's
 * command runs it has an inbox, to which every other turn adds its own changes.
 */
import * as fs from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { hashOf } from '../../platform/files.ts';
import { isRunning } from '../../platform/liveness.ts';
import { isWithin } from '../../platform/paths.ts';
import { type Change, type Entry, hasContent, isSame, statusAt } from './entries.ts';
import type { Name } from './names.ts';
import { readBlob, saveBlob } from './objects.ts';
import { isWellBefore } from './state.ts';
import type { Store } from './store.ts';

/** With no `after`, a file tool is about to write. */
type News = Pick<Change, 'name' | 'before'> & Partial<Pick<Change, 'after'>>;

/** Paths are absolute, with one character for each byte, since the two turns may have different workspaces. */
type Letter =
  | { kind: 'change'; path: string; before: Entry | null; after?: Entry | null; store: string }
  /** From the inbox's owner: the paths that its running commands name as targets. Null while none runs. */
  | { kind: 'targets'; paths: string[] | null; since: number };

type ChangeLetter = Extract<Letter, { kind: 'change' }>;

function folderOf(store: Store): string {
  return store.path('..', 'inboxes');
}

function inBytes(path: string): string {
  return Buffer.from(path).toString('latin1');
}

function pathOf({ root }: Store, name: Name): string {
  return posix.join(inBytes(root), name);
}

function keyOf(folder: string): string {
  return hashOf(Buffer.from(folder, 'latin1')).slice(0, 16);
}

function listInboxes(store: Store): { path: string; key?: string; pid: number; id?: string }[] {
  const folder = folderOf(store);

  return (fs.existsSync(folder) ? fs.readdirSync(folder) : []).map((file) => {
    const [key, pid, id] = file.split('.');

    return { path: join(folder, file), key, pid: Number(pid), id };
  });
}

/** The inboxes of the other living turns that can see any of these paths. */
function inboxesFor(store: Store, ownId: string, names: readonly Name[]): string[] {
  const others = names.length === 0 ? [] : listInboxes(store).filter(({ id }) => id !== ownId);
  const folders = new Set<string>();

  for (const name of others.length === 0 ? [] : names) {
    for (let folder = dirname(pathOf(store, name)); !folders.has(folder); folder = dirname(folder)) {
      folders.add(folder);
    }
  }

  const keys = new Set([...folders].map(keyOf));

  return others.filter(({ key = '', pid }) => keys.has(key) && isRunning(pid)).map(({ path }) => path);
}

/** An inbox may go at any moment, and its last line may be half written. */
function readLetters(inbox: string): Letter[] {
  try {
    return JSON.parse(`[${fs.readFileSync(inbox, 'utf8').split('\n').slice(0, -1).join()}]`);
  } catch {
    return [];
  }
}

function send(inbox: string, letters: readonly Letter[], creates = false): void {
  const { O_WRONLY, O_APPEND, O_CREAT } = fs.constants;
  const descriptor = fs.openSync(inbox, O_WRONLY | O_APPEND | (creates ? O_CREAT : 0), 0o600);

  try {
    fs.writeFileSync(descriptor, letters.map((letter) => `${JSON.stringify(letter)}\n`).join(''));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** `ownId` is the turn that made the changes. An undo has none. */
export function tellNeighbours(store: Store, news: readonly News[], ownId = ''): void {
  const names = news.map(({ name }) => name);

  for (const inbox of inboxesFor(store, ownId, names)) {
    const letters = news.map(
      ({ name, before, after }): Letter => ({
        kind: 'change',
        path: pathOf(store, name),
        before,
        after,
        store: store.path(),
      }),
    );

    try {
      send(inbox, letters);
    } catch {
      // That command has ended meanwhile.
    }
  }
}

/** What is left of a command's change once the parts that others have claimed are taken out. */
async function remainderOf(
  store: Store,
  change: Change,
  letters: readonly ChangeLetter[],
): Promise<Change[]> {
  const parts: Change[] = [];
  let from = change.before;

  function addPart(to: Entry | null): void {
    if (!isSame(from, to)) {
      parts.push({ ...change, before: from, after: to });
    }
  }

  for (const letter of letters.filter((each) => each.after !== undefined || each === letters.at(-1))) {
    const { before, after = change.after } = letter;

    // It was written before the first snapshot, or after the second.
    if ((letter.after !== undefined && isSame(from, after)) || isSame(before, change.after)) {
      continue;
    }

    for (const entry of letter.store === store.path()
      ? []
      : [before, letter.after ?? null].filter(hasContent)) {
      try {
        saveBlob(store, change.name, await readBlob(store, entry.blob, letter.store));
      } catch {
        // The other store has let it go, so the two shares cannot be told apart.
        return [];
      }
    }

    addPart(before);
    from = after;
  }

  addPart(change.after);

  return parts;
}

/** The length of the closest of `targets` that holds the path, or that a new directory was made for. */
function closeness(targets: readonly string[], path: string): number {
  const matches = targets.filter((target) => isWithin(target, path) || isWithin(path, target));

  return Math.max(0, ...matches.map(({ length }) => length));
}

/** One turn's inbox. */
export class Inbox {
  private readonly path: string;
  private targets: string[] = [];
  private lettersRead = 0;

  /** It takes over the inbox of a turn with this id that died. */
  constructor(
    private readonly store: Store,
    private readonly id: string,
  ) {
    this.path =
      listInboxes(store).find((inbox) => inbox.id === id)?.path ??
      join(folderOf(store), `${keyOf(inBytes(store.top))}.${process.pid}.${id}`);
  }

  /** `targets` is null while only background commands run. */
  open(targets: readonly string[] | null): void {
    this.targets = targets?.map(inBytes) ?? [];
    fs.mkdirSync(folderOf(this.store), { recursive: true, mode: 0o700 });
    send(this.path, [{ kind: 'targets', paths: targets && this.targets, since: Date.now() }], true);
  }

  close(): void {
    fs.rmSync(this.path, { force: true });
    this.lettersRead = 0;
  }

  /**
   * The turn's own share of what changed since this was last asked. Where two commands run at once, a change
   * belongs to the one that names the file, or else to the first that ends, and then it `isShared`.
   */
  async ownShareOf(changes: readonly Change[]): Promise<{ own: Change[]; isShared: boolean }> {
    const { store } = this;
    const all = readLetters(this.path);
    const byPath = new Map<string, ChangeLetter[]>();

    for (const letter of all.slice(this.lettersRead)) {
      if (letter.kind === 'change') {
        byPath.set(letter.path, [...(byPath.get(letter.path) ?? []), letter]);
      }
    }

    this.lettersRead = all.length;

    const names = changes.map(({ name }) => name);
    const rivals = inboxesFor(store, this.id, names)
      .flatMap((inbox) => readLetters(inbox).findLast((letter) => letter.kind === 'targets') ?? [])
      .filter(({ paths }) => paths);

    const isRivals = ({ name }: Change): boolean =>
      rivals.some(
        ({ paths, since }) =>
          closeness(paths ?? [], pathOf(store, name)) > closeness(this.targets, pathOf(store, name)) &&
          !isWellBefore(statusAt(store.root, name)?.ctimeMs ?? since, since),
      );
    const own: Change[] = [];

    for (const change of changes.filter((each) => !isRivals(each))) {
      own.push(...(await remainderOf(store, change, byPath.get(pathOf(store, change.name)) ?? [])));
    }

    return {
      own,
      isShared:
        rivals.length > 0 && own.some(({ name }) => closeness(this.targets, pathOf(store, name)) === 0),
    };
  }
}
