/** Which paths the workspace's `.gitignore` files leave out. Those files themselves are always covered. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from './entries.ts';
import { isIgnoreFile, joinFields, locate, type Name, nameFromGit, parentOf, splitFields } from './names.ts';
import { listTree, withBytes } from './objects.ts';
import type { Store } from './store.ts';

export async function findIgnored(store: Store, names: Name[], workTree = store.root): Promise<Set<Name>> {
  if (names.length === 0) {
    return new Set();
  }

  const output = await store.git(['check-ignore', '--no-index', '-z', '--stdin'], {
    input: joinFields(names),
    workTree,
    highestCode: 1,
  });

  return new Set(splitFields(output));
}

/** Which of the `added` paths were ignored by the rules as they stood in `tree`, and so may have been there. */
export async function findIgnoredIn(store: Store, tree: string, added: Change[]): Promise<Set<Name>> {
  if (added.length === 0) {
    return new Set();
  }

  const copy = store.scratchPath();
  const ruleFiles = [...(await listTree(store, tree))].filter(
    ([name, { gitMode }]) => isIgnoreFile(name) && gitMode !== '120000',
  );
  const directories = added.filter(
    ({ name, after }) => after?.kind === 'directory' && !`${name}/`.includes('/.gitignore/'),
  );

  mkdirSync(copy);

  for await (const [[name], bytes] of withBytes(store, ruleFiles, ([, { blob }]) => blob)) {
    mkdirSync(locate(copy, parentOf(name)), { recursive: true });
    writeFileSync(locate(copy, name), bytes);
  }

  // Some rules match only directories.
  for (const { name } of directories) {
    mkdirSync(locate(copy, name), { recursive: true });
  }

  // A `.gitignore` is hidden only by its directory, and not by a rule that names it.
  const judged = (name: Name): Name => (isIgnoreFile(name) ? parentOf(name) : name);
  const names = added.map(({ name }) => name);
  const ignored = await findIgnored(
    store,
    names.map(judged).filter((name) => name.includes('/')),
    copy,
  );

  return new Set(names.filter((name) => ignored.has(judged(name))));
}

/** The files that the user's repository tracks although a rule ignores them. Only reads its index. */
export async function findTrackedIgnored(store: Store): Promise<Name[]> {
  const output = await store
    .git(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'], {
      workTree: store.root,
      index: join(store.root, '.git', 'index'),
    })
    // An index in a format that needs the repository's own settings.
    .catch(() => Buffer.alloc(0));

  return splitFields(output).map(nameFromGit);
}
