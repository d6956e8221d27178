/** Gives a copied folder a repository of its own, which borrows the user's objects and only ever reads theirs. */

import { copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { runGit } from '../../platform/git.ts';
import { BananaError, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { withoutGitVariables } from '../bounds/isolation.ts';

/** What decides how files are read and who commits. With no remotes and no hooks, nothing leads back out. */
const CARRIED_SETTINGS =
  '^(user\\.|filter\\.|submodule\\.|core\\.(autocrlf|eol|filemode|symlinks|ignorecase|excludesfile|attributesfile)$)';
const CARRIED_FILES = ['shallow', 'info/exclude', 'info/attributes'];

const OWN_AUTHOR = ['-c', 'user.name=Banana', '-c', 'user.email=banana@localhost'];

/** Runs git as the user has set it up. Exit code 1 is an answer: that there is no such thing. */
export async function askGit(directory: string, env: Environment, args: readonly string[]): Promise<Buffer> {
  const { stdout, stderr, code } = await runGit(['-C', directory, ...args], {
    env: withoutGitVariables(env),
  }).catch((error) => {
    throw systemCodeOf(error) === 'ENOENT' ? new BananaError('not_installed', 'git is not installed') : error;
  });

  if (code !== 0 && code !== 1) {
    throw new Error(`git failed in ${directory}: ${stderr.trim().split('\n')[0]}`);
  }

  return stdout;
}

export async function askGitForText(directory: string, env: Environment, args: string[]): Promise<string> {
  return (await askGit(directory, env, args)).toString().replace(/\n$/, '');
}

/** The directory of this checkout's index, then the one that its worktrees share. They are often the same. */
export async function gitDirectoriesOf(top: string, env: Environment): Promise<[string, string]> {
  const paths = await askGitForText(top, env, ['rev-parse', '--git-dir', '--git-common-dir']);
  const [own = '', common = ''] = paths.split('\n').map((path) => realpathSync(resolve(top, path)));

  return [own, common];
}

/** Changes with any commit, branch, tag or stash. */
export function listRefs(top: string, env: Environment): Promise<string> {
  return askGitForText(top, env, ['show-ref', '--head']);
}

/** For a folder with no history, so that `git diff` and `git log` have something to show. */
export async function startRepository(copy: string, env: Environment, excludes: string): Promise<void> {
  await askGit(copy, env, ['init', '--quiet', '--template=']);
  mkdirSync(join(copy, '.git', 'info'), { recursive: true });
  writeFileSync(join(copy, '.git', 'info', 'exclude'), excludes);
  await askGit(copy, env, ['add', '--all', '--ignore-errors']);
  await askGit(copy, env, [
    ...OWN_AUTHOR,
    ...['commit', '--quiet', '--allow-empty', '--no-gpg-sign', '--message=The files at the start'],
  ]);
}

/** The copy gets the same branches, tags, `HEAD` and staged changes. False, doing nothing, with no commit yet. */
export async function mirrorRepository(original: string, copy: string, env: Environment): Promise<boolean> {
  const ask = (...args: string[]): Promise<string> => askGitForText(original, env, args);
  const [[own, common], head, branch, format, refs, settings] = await Promise.all([
    gitDirectoriesOf(original, env),
    ask('rev-parse', '--quiet', '--verify', 'HEAD'),
    ask('symbolic-ref', '--quiet', 'HEAD'),
    ask('rev-parse', '--show-object-format'),
    ask('for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes', 'refs/tags'),
    ask('config', '--local', '--includes', '--null', '--get-regexp', CARRIED_SETTINGS),
  ]);

  if (head === '') {
    return false;
  }

  function place(name: string): string {
    const path = join(copy, '.git', name);

    mkdirSync(dirname(path), { recursive: true });

    return path;
  }

  const plainRefs = { ...env, GIT_DEFAULT_REF_FORMAT: 'files' };

  await askGit(copy, plainRefs, ['init', '--quiet', '--template=', `--object-format=${format}`]);
  writeFileSync(place('objects/info/alternates'), `${join(common, 'objects')}\n`);
  writeFileSync(place('packed-refs'), refs && `${refs}\n`);
  writeFileSync(place('HEAD'), branch ? `ref: ${branch}\n` : `${head}\n`);

  for (const name of CARRIED_FILES.filter((name) => existsSync(join(common, name)))) {
    copyFileSync(join(common, name), place(name));
  }

  for (const name of readdirSync(own).filter((name) => /^(index$|sharedindex\.)/.test(name))) {
    copyFileSync(join(own, name), place(name));
  }

  for (const setting of settings.split('\0').filter(Boolean)) {
    const [key = '', ...value] = setting.split('\n');

    await askGit(copy, env, ['config', '--', key, value.length > 0 ? value.join('\n') : 'true']);
  }

  return true;
}
