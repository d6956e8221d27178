/** A repository can make even `git status` run a program, so git is proved read-only only where none would run. */
import { join, resolve } from 'node:path';
import { runGit } from '../platform/git.ts';
import { displayPath, expandHome, isPresent, repositoryTopOf } from '../platform/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Part } from './shell/parts.ts';

const LIMITS = { timeoutMs: 3000, maxBytes: 128 * 1024 * 1024 };
const MAX_REPOSITORIES = 64;

const NAMES_PROGRAM =
  /^(core\.(fsmonitor|pager|alternaterefscommand)|pager\..+|diff\.(external|.+\.(command|textconv))|filter\..+\.(clean|smudge|process)|merge\..+\.driver|gpg\.(.+\.)?program|hook\..+\.command|lfs\.(extension|customtransfer)\..+)$/s;
/** What a reading command prints can come from the file that one of these names. */
const NAMES_FILE = /^(blame\.ignorerevsfile|mailmap\.file)$/;
/** These matter only in a partial clone, where a read may fetch. */
const NAMES_TRANSPORT =
  /^(core\.(sshcommand|gitproxy|askpass)|credential\.(.+\.)?helper|remote\..+\.(uploadpack|vcs)|protocol\.(.+\.)?allow)$/s;
const MARKS_PARTIAL_CLONE = /^(extensions\.partialclone|remote\..+\.(promisor|partialclonefilter))$/s;
const HARMLESS_VALUE = /^(|true|false|cat|less|git-lfs (filter-process|(clean|smudge) -- %f))$/;
const USUAL_FILE = /^\.(git-blame-ignore-revs|mailmap)$/;

/** The only hook of the reading commands: `git status` refreshes the index. */
const INDEX_HOOK = 'post-index-change';

interface Setting {
  scope: string;
  key: string;
  value: string;
}

function settingsIn(listing: string): Setting[] {
  return [...listing.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)]
    .map(([, scope = '', key = '', value = '']) => ({ scope, key, value }))
    .filter(({ scope }) => scope !== 'command');
}

/** The user's own settings, outside the repository, are theirs to choose. */
function riskyKey(settings: Setting[]): string | undefined {
  const mayFetch = settings.some(({ key }) => MARKS_PARTIAL_CLONE.test(key));

  return settings
    .filter(({ scope, value }) => (scope === 'local' || scope === 'worktree') && !HARMLESS_VALUE.test(value))
    .find(
      ({ key, value }) =>
        NAMES_PROGRAM.test(key) ||
        (mayFetch && NAMES_TRANSPORT.test(key)) ||
        (NAMES_FILE.test(key) && !USUAL_FILE.test(value)),
    )?.key;
}

/** `risk` names what git would obey. Git enters the submodules, which have settings of their own. */
async function inspect(workspace: Workspace, top: string): Promise<{ risk?: string; submodules?: string[] }> {
  const git = (...args: string[]): ReturnType<typeof runGit> =>
    runGit(args, { cwd: top, env: workspace.env, ...LIMITS });
  const [config, places, index] = await Promise.all([
    git('config', '--list', '--show-scope', '-z'),
    git('rev-parse', '--show-toplevel', '--git-common-dir'),
    git('ls-files', '--stage', '-z'),
  ]);

  if (config.code !== 0 || places.passedLimit || index.passedLimit) {
    return { risk: 'settings that could not be checked' };
  }

  const settings = settingsIn(config.stdout.toString());
  const [tree, gitFolder = '.git'] = places.stdout.toString().split('\n');
  const hooks = settings.findLast(({ key }) => key === 'core.hookspath')?.value ?? join(gitFolder, 'hooks');
  const hasMovedTree = settings.some(({ key }) => key === 'core.worktree') && tree !== top;
  const key = hasMovedTree ? 'core.worktree' : riskyKey(settings);

  if (key) {
    return { risk: `the setting ${key}` };
  }

  if (isPresent(resolve(top, expandHome(hooks, workspace.home), INDEX_HOOK))) {
    return { risk: `the hook ${INDEX_HOOK}` };
  }

  const links = [...index.stdout.toString().matchAll(/(?:^|\0)160000 [^\t]*\t([^\0]*)/g)];

  // A name that is not UTF-8 cannot be followed from here, though git would enter it.
  if (links.some(([, path]) => path?.includes('\uFFFD'))) {
    return { risk: 'a submodule that could not be checked' };
  }

  return {
    submodules: links.map(([, path = '']) => join(top, path)).filter((path) => isPresent(join(path, '.git'))),
  };
}

async function riskIn(workspace: Workspace, tops: string[]): Promise<string | undefined> {
  const repositories = new Set(tops);

  for (const top of repositories) {
    const { risk, submodules = [] } = await inspect(workspace, top);
    const name = displayPath(workspace, top);

    if (risk) {
      return `would obey ${risk} of ${name === '.' ? 'this repository' : `the repository ${name}`}`;
    }

    for (const submodule of submodules) {
      repositories.add(submodule);
    }

    if (repositories.size > MAX_REPOSITORIES) {
      return `reaches more than ${MAX_REPOSITORIES} repositories, too many to check`;
    }
  }

  return undefined;
}

/** Takes the proof from each git command in `parts`, if a repository that one of them uses could misuse it. */
export async function withdrawGitProofs(workspace: Workspace, parts: readonly Part[]): Promise<void> {
  const readers = parts
    .filter((part) => part.kind === 'program')
    .filter(({ name, conduct }) => name === 'git' && conduct === 'reads');
  const texts = new Set(readers.map(({ text }) => text));
  const tops = parts.flatMap(
    (part) =>
      (part.kind === 'file' &&
        part.access === 'list' &&
        part.path &&
        texts.has(part.text) &&
        repositoryTopOf(part.path)) ||
      [],
  );
  const risk = await riskIn(workspace, tops).catch(() => 'uses a repository that could not be checked');

  for (const reader of risk ? readers : []) {
    reader.conduct = 'acts';
    reader.unprovedBecause = risk;
  }
}
