/** Git's state in a few lines. The repository may be anyone's, so it runs no program, and its words are quoted. */
import { join } from 'node:path';
import { cutAt } from '../../platform/cut.ts';
import { runGit, runGitUnfiltered } from '../../platform/git.ts';
import { relativeName } from '../../platform/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const MAX_COMMITS = 5;
const MAX_FILES = 20;
const MAX_FILES_BYTES = 900;
const MAX_NAME_CHARACTERS = 72;
const LIMITS = { timeoutMs: 10_000, maxBytes: 16 * 1024 * 1024 };

const LOG = ['log', `-${MAX_COMMITS}`, '--format=%D%x00%h%x00%s', '--no-show-signature', '--no-color'];
const BRANCHES_ONLY = ['--decorate=short', '--decorate-refs=HEAD', '--decorate-refs=refs/heads/'];
const STATUS = ['status', '--porcelain', '-z', '--no-renames', '-unormal', '--ignore-submodules=dirty'];

/** No line break or tag in it can pass for the end of a section or a note. */
function escaped(text: string): string {
  return JSON.stringify(text).replace(/<(?=\/?note>)/gi, '\\u003c');
}

function quoted(text: string): string {
  return escaped(text.length > MAX_NAME_CHARACTERS ? `${cutAt(text, MAX_NAME_CHARACTERS)}…` : text);
}

/** Empty when git cannot say. */
export async function describeHead({ root, env }: Workspace, signal: AbortSignal): Promise<string> {
  const options = { cwd: root, env: { ...env, GIT_ALLOW_PROTOCOL: 'none' }, signal, ...LIMITS };
  const log = await runGit([...LOG, ...BRANCHES_ONLY, '--encoding=UTF-8'], options);

  if (log.code !== 0) {
    const unborn = (await runGit(['branch', '--show-current'], options)).stdout.toString().trim();

    return unborn && `Branch: ${quoted(unborn)}`;
  }

  const lines = log.stdout.toString().trimEnd().split('\n');
  const commits = lines.map((line) => line.split('\0'));
  const branch = /HEAD -> (\S+?)(?:, |$)/.exec(commits[0]?.[0] ?? '')?.[1];

  return [
    `Branch: ${branch ? quoted(branch) : 'none (detached HEAD)'}`,
    'Latest commits:',
    ...commits.map(([, hash, subject = '']) => `${hash} ${quoted(subject)}`),
  ].join('\n');
}

/** Of the workspace only, without protected paths. Empty when git cannot say. */
export async function describeChanges(
  workspace: Workspace,
  signal: AbortSignal,
  top: string,
): Promise<string> {
  const { root, env, protectedPaths } = workspace;
  const { code, stdout } = await runGitUnfiltered([...STATUS, '--', '.'], {
    cwd: root,
    env,
    signal,
    ...LIMITS,
  });
  const entries = stdout.toString().split('\0').slice(0, -1);
  const lines: string[] = [];
  let bytes = 0;

  if (code !== 0) {
    return '';
  }

  for (const entry of entries.slice(0, MAX_FILES)) {
    const path = join(top, entry.slice(3));
    const name = (relativeName(root, path) || '.') + (entry.endsWith('/') ? '/' : '');
    const line = `${entry.slice(0, 3)}${/^[\w./@+-]+$/.test(name) ? name : escaped(name)}`;

    if (!protectedPaths.covers(path) && bytes + Buffer.byteLength(line) <= MAX_FILES_BYTES) {
      bytes += Buffer.byteLength(line);
      lines.push(line);
    }
  }

  const unlisted = entries.length - lines.length;

  return [
    `As the turn began${entries.length === 0 ? ', none.' : ':'}`,
    ...lines,
    ...(unlisted > 0 ? [`${unlisted} not listed`] : []),
  ].join('\n');
}
