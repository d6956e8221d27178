/** Which paths git ignores, and how far beyond the workspace a snapshot reaches. */
import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readIfPresent, statusOf } from '../../platform/files.ts';
import { inheritedRules } from './inherited-rules.ts';
import { joinFields, type Name, nameFromGit, nameOf, splitFields } from './names.ts';
import { stampOf } from './state.ts';
import type { Store } from './store.ts';

/** Fixed for a turn, so that no file seems to come or go because a rule did. */
export interface Scope {
  /** The workspace, or the top of the repository that it is a folder of. */
  top: string;
  /** What the user's repository tracks against its ignore rules, as of its index with this stamp. */
  tracked: { stamp: string; names: Name[] };
}

/** The names start from `from`, and the rules are those from `top` down. */
export async function findIgnored(
  store: Store,
  names: Name[],
  from = store.root,
  top = from,
): Promise<Set<Name>> {
  if (names.length === 0) {
    return new Set();
  }

  const output = await store.git(['check-ignore', '--no-index', '-z', '--stdin'], {
    input: joinFields(names),
    workTree: top,
    from,
    highestCode: 1,
  });

  return new Set(splitFields(output));
}

/** Only reads the user's index. */
async function findTrackedIgnored(store: Store, top: string, index: string): Promise<Name[]> {
  const output = await store
    .git(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard', ':/'], {
      workTree: top,
      from: store.root,
      index,
    })
    // An index in a format that needs the repository's own settings.
    .catch(() => Buffer.alloc(0));

  return splitFields(output).map(nameFromGit);
}

/** A workspace that its repository ignores is a project of its own. */
export async function reachOf(store: Store): Promise<string> {
  const { root, top } = store;
  const ownName = `./../${nameOf('/', `/${basename(root)}`).slice(2)}`;

  return top === root || (await findIgnored(store, [ownName], root, top)).size > 0 ? root : top;
}

/** Also puts the rules that hold in `top` without being written there in the store's own ignore file. */
export async function enterScope(store: Store, top: string, earlier?: Scope): Promise<Scope> {
  const rulesPath = store.path('git', 'info', 'exclude');
  const rules = inheritedRules(top);
  const index = join(top, '.git', 'index');
  const stamp = existsSync(index) ? stampOf(statusOf(index)) : '';

  if (readIfPresent(rulesPath) !== rules) {
    writeFileSync(rulesPath, rules);
  }

  if (earlier?.top === top && earlier.tracked.stamp === stamp) {
    return earlier;
  }

  return { top, tracked: { stamp, names: stamp ? await findTrackedIgnored(store, top, index) : [] } };
}
