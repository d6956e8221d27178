/** Changes that git knows: uncommitted work, a commit, a range or a branch. The repository is only read. */
import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ChatContext } from '../../engine/chat-context.ts';
import { relativeName } from '../../platform/paths.ts';
import { LIMITS } from '../../workspace/checkpoints/limits.ts';
import { type Name, nameFromGit, readable } from '../../workspace/checkpoints/names.ts';
import { type Git, type GitTree, gitIn, gitInScratch, stage, textFrom } from '../../workspace/staging.ts';
import type { Comparison, Conversion, Step } from './comparison.ts';
import { DIFF_FORMAT, parseDiffs, SUBMODULE_MODE } from './file-diffs.ts';
import { turnSteps } from './of-turns.ts';
import { type Ends, type GitTarget, Revisions } from './revisions.ts';

const MAX_COMMITS = 50;
const CONVERTING_ATTRIBUTES = ['filter', 'working-tree-encoding', 'ident'];
const LOG = ['log', `-${MAX_COMMITS}`, '--no-show-signature', '--no-color', '--encoding=UTF-8'];

function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function commitsOf({ from, tip }: Ends): string[] {
  return tip ? [tip, ...(from ? [`^${from}`] : [])] : [];
}

async function commitSteps(git: Git, ends: Ends, path: string): Promise<Step[]> {
  const flags = ['--format=%x00%h %s', '--raw', '--root', '--no-renames', '--no-follow', '--abbrev=64'];
  const log = ends.tip ? await textFrom(git, ...LOG, ...flags, ...commitsOf(ends), '--', path) : '';
  const read = async (mode = '', blob = ''): Promise<Buffer> =>
    mode === '000000' || mode === SUBMODULE_MODE ? Buffer.alloc(0) : git(['cat-file', 'blob', blob]);
  const steps: Step[] = [];

  for (const [, id = '', subject, oldMode, newMode, before, after] of log.matchAll(
    /\0(\w+) ([^\n]*)\n+:(\d+) (\d+) (\w+) (\w+)/g,
  )) {
    steps.unshift({
      origin: `${id.slice(0, 8)} ${subject}`,
      before: await read(oldMode, before),
      after: await read(newMode, after),
    });
  }

  return steps;
}

async function conversionOf(git: Git, path: string): Promise<Conversion> {
  const fields = (await textFrom(git, 'check-attr', '-z', ...CONVERTING_ATTRIBUTES, '--', path)).split('\0');

  return {
    obstacle: CONVERTING_ATTRIBUTES.find(
      (_, index) => !/^(unspecified|unset)$/.test(fields[3 * index + 2] ?? ''),
    ),
    checkOut: (blob) => git(['cat-file', '--filters', `--path=${path}`, blob]),
  };
}

async function compare(
  session: ChatContext,
  tree: GitTree,
  ends: Ends,
  scratch: string,
): Promise<Omit<Comparison, 'close'>> {
  const { root, protectedPaths } = session.workspace;
  const copy = join(scratch, 'files');
  const pathOf = (name: Name): string => relativeName(tree.top, join(root, readable(name)));
  const git = await (ends.hasUncommitted ? stage : gitInScratch)(tree, scratch);

  await mkdir(copy);

  // With no working files and no index there is no `.gitattributes`, which could pass code off as binary.
  const apart = await gitInScratch(tree, scratch, {
    settings: { 'core.bigFileThreshold': String(LIMITS.fileBytes), 'core.symlinks': 'false' },
    workTree: copy,
  });
  const from = ends.from ?? (await textFrom(git, 'hash-object', '-t', 'tree', '/dev/null'));
  const to = ends.hasUncommitted ? await textFrom(git, 'write-tree') : (ends.tip ?? from);
  const flags = ['-r', ...DIFF_FORMAT, '--no-ext-diff', '--no-textconv', '--ignore-submodules=dirty'];
  const output = await apart(['diff-tree', ...flags, from, to, '--', tree.within ?? '.']);
  const messages = ends.tip ? await textFrom(git, ...LOG, '--format=%B%x00', ...commitsOf(ends), '--') : '';
  const ofTurns = await turnSteps(session);

  async function writeCopy(): Promise<{ copy: string; original: string }> {
    await apart(['read-tree', to]);
    await apart(['checkout-index', '--all', '--force']);

    return { copy, original: tree.top };
  }

  return {
    title: ends.title,
    files: parseDiffs(output, {
      nameOf: (path) => nameFromGit(relativeName(asBytes(root), join(asBytes(tree.top), path))),
      isProtected: (name) => protectedPaths.covers(join(root, readable(name))),
    }),
    gaps: [],
    intents: messages.split('\0').flatMap((message) => message.trim() || []),
    isOfChat: false,
    read: (blob) => git(['cat-file', 'blob', blob]),
    stepsOf: async (name) => [...(await commitSteps(git, ends, pathOf(name))), ...(await ofTurns(name))],
    conversionOf: (name) => conversionOf(git, pathOf(name)),
    writeCopy: ends.hasUncommitted ? undefined : writeCopy,
  };
}

/** Uncommitted work is that of the workspace alone. Anything else takes in the whole repository. */
export async function compareInGit(
  session: ChatContext,
  top: string,
  target: GitTarget,
): Promise<Comparison> {
  const { root, options, say } = session.configuration;
  const within = (target.kind === 'uncommitted' && relativeName(top, root)) || '.';
  const tree = { top, within, env: options.host.env };

  // A git that is missing or a repository that is damaged must not pass for a name that is unknown.
  await gitIn(tree)(['rev-parse', '--git-dir']);

  const ends = await new Revisions(gitIn(tree), say).endsOf(target);
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'banana-changes-')));
  const close = (): Promise<void> => rm(scratch, { recursive: true, force: true });

  try {
    return { ...(await compare(session, tree, ends, scratch)), close };
  } catch (error) {
    await close();

    throw error;
  }
}
