import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ancestorsOf } from '../../../platform/paths.ts';
import type { Call } from '../call.ts';
import { listOf, parseArguments } from '../options.ts';
import { type Argument, literal } from '../parts.ts';
import { type Program, prefixOf } from './program.ts';
import { examineReading, type Reading } from './reader.ts';

const HARMLESS_SETTING =
  /^(color\.\w+|user\.(name|email)|core\.quotepath|commit\.gpgsign|advice\.\w+)=|^core\.(pager=cat|editor=true)$/i;
const HARMLESS_OPTIONS = listOf('-C -c -P --no-pager --no-optional-locks --literal-pathspecs --version');

function isExclusion({ value = '' }: Argument): boolean {
  return /^:([!^]|\(exclude\))/.test(value);
}

const HISTORY: Reading = {
  operands: 'read',
  valued: '-S -G --grep --author --since --until',
  inputs: '-O',
  outputs: '--output',
  unsafe: '--ext-diff --textconv --filters --no-index --show-signature --help',
  switches: '--text --filter',
  also(call: Call): void {
    // `HEAD:.env` and `-L1,9:.env` name a file too.
    const inRevisions = call.args.filter(
      (word) => word.value?.includes(':') && !/^--|^-[SG]/.test(word.value) && !isExclusion(word),
    );

    call.files(
      inRevisions.map(({ value = '' }) => literal(value.slice(value.lastIndexOf(':') + 1))),
      'read',
    );
  },
};

const NAMES: Reading = {
  operands: 'list',
  inputs: '-X --exclude-from',
  unsafe: '--help',
  switches: '--exclude',
};

const READING_SUBCOMMANDS: [names: string, reading: Reading][] = [
  ['diff log show shortlog rev-list cat-file diff-tree', HISTORY],
  ['blame', { ...HISTORY, valued: '-L', inputs: '-S --contents --ignore-revs-file' }],
  ['status ls-files ls-tree check-ignore rev-parse describe merge-base show-ref for-each-ref', NAMES],
  [
    'grep',
    {
      operands: 'read',
      valued: '-e -A -B -C -m',
      inputs: '-f',
      unsafe: '-O --open-files-in-pager --no-index --untracked --textconv',
      patternOptions: '-e -f',
      switches: '--line-number --ignore-case --count --name-only --cached',
      tree: (): string[] => ['--hidden', '--no-ignore-dot', '--glob=!.git'],
    },
  ],
];

/** Subcommands that only list when their arguments, joined by spaces, have this form. */
const LISTING_FORMS: Record<string, RegExp> = {
  branch:
    /^( (-[arv]+|--(all|remotes|list|show-current|(sort|format)=\S+|(no-merged|merged|contains)( [^-\s]\S*)?)))*$/,
  tag: /^( (-n\d*|--sort=\S+|(-l|--list|--contains|--points-at)( [^-\s]\S*)?))*$/,
  remote: /^( -v| get-url \w+)?$/,
  stash: /^ (list|show( -p| --stat)?( stash@\{\d+\})?)$/,
  worktree: /^ list$/,
  submodule: /^ status$/,
  reflog: /^( show)?( -n \d+| -\d+)?$/,
  config: /^( --get)? (user|core|init|branch|pull)\.[\w.]+$/,
};

/** Options and words after which git runs a command of the caller's choice. */
const RUNS_COMMAND: Record<string, string> = {
  rebase: '-x --exec',
  difftool: '-x --extcmd',
  clone: '-u --upload-pack -c --config --template',
  fetch: '--upload-pack',
  pull: '--upload-pack',
  push: '--receive-pack --exec',
  'ls-remote': '--upload-pack',
  archive: '--exec',
  grep: '-O --open-files-in-pager',
  'filter-branch': '--tree-filter --index-filter --env-filter --msg-filter --commit-filter',
};

/** Git takes a folder with a `HEAD` file for a repository, and obeys a `config` that a file tool may have put there. */
function repositoryOf(cwd: string | undefined): { root?: string; isBare: boolean } {
  const has = (directory: string, name: string): boolean => existsSync(join(directory, name));
  const start = cwd ?? '/';
  const root = [start, ...ancestorsOf(start)].find(
    (directory) => has(directory, '.git') || has(directory, 'HEAD'),
  );

  return { root, isBare: root !== undefined && has(root, 'HEAD') };
}

function noteLosses(call: Call, subcommand: string, args: Argument[]): void {
  const parsed = parseArguments(args, '-b -B -c -e -s --source --exclude');
  const { root } = repositoryOf(call.cwd);
  const everything = root ? [root] : [];
  // Git matches a pattern itself, so all that is known is the directory.
  const isOpen = parsed.operands.some(({ value }) => /[*?:]/.test(value ?? '*'));
  const named = call.presentPaths(isOpen ? [literal('.')] : parsed.operands);
  const isForced = parsed.has('-f --force --discard-changes');
  const discard = (paths: string[]): void =>
    call.destroy({ kind: 'discard-changes', paths, includesIgnored: false });

  if (subcommand === 'clean' && !parsed.has('-n --dry-run')) {
    const paths = parsed.operands.length > 0 ? named : call.presentPaths([literal('.')]);

    call.destroy({ kind: 'clean-untracked', paths, includesIgnored: parsed.has('-x -X') });
  } else if (subcommand === 'restore' && (!parsed.has('-S --staged') || parsed.has('-W --worktree'))) {
    discard(named);
  } else if ((subcommand === 'checkout' || (subcommand === 'rm' && isForced)) && named.length > 0) {
    discard(named);
  } else if (
    subcommand === 'reset' ? parsed.has('--hard') : /^(checkout|switch)$/.test(subcommand) && isForced
  ) {
    discard(everything);
  } else if (
    (subcommand === 'push' && (parsed.has('-d --delete --mirror --force-with-lease') || isForced)) ||
    (subcommand === 'push' && parsed.operands.some(({ value }) => /^[+:]/.test(value ?? '+'))) ||
    (subcommand === 'branch' && (parsed.has('-D -M') || isForced)) ||
    (subcommand === 'stash' && /^(drop|clear)$/.test(args[0]?.value ?? ''))
  ) {
    call.part.prefix = undefined;
  }
}

function examineGit(call: Call): void {
  const global = parseArguments(call.args, '-C -c --git-dir --work-tree --namespace --config-env', true);
  const [{ value: subcommand = '' } = literal(''), ...args] = global.operands;
  const reading = READING_SUBCOMMANDS.find(([names]) => listOf(names).includes(subcommand))?.[1];
  const joined = args.map(({ value = '\n' }) => ` ${value}`).join('');

  for (const directory of global.values('-C')) {
    call.moveTo(directory);
  }

  if (global.values('-c --config-env').some(({ value = '' }) => !HARMLESS_SETTING.test(value))) {
    call.hide('changes a setting, and settings can hold commands');
  } else if (global.options.some(({ name }) => !HARMLESS_OPTIONS.includes(name))) {
    call.caveat('points git at other files');
  }

  call.part.plainWords = [...call.part.words.slice(0, 1), ...global.operands];
  call.part.prefix = subcommand === 'config' ? undefined : prefixOf(call, 1);

  if (reading) {
    // A pathspec such as `:!.env` leaves a file out.
    examineReading(
      call,
      args.filter((word) => !isExclusion(word)),
      reading,
    );
  } else if (
    global.operands.length === 0 ||
    (Object.hasOwn(LISTING_FORMS, subcommand) && LISTING_FORMS[subcommand]?.test(joined))
  ) {
    call.part.conduct = 'reads';
  } else {
    call.mention(args);
    noteLosses(call, subcommand, args);
  }

  if (
    (Object.hasOwn(RUNS_COMMAND, subcommand) &&
      parseArguments(args, undefined).has(RUNS_COMMAND[subcommand])) ||
    /^(bisect run|submodule( -\S+)* foreach|config( \S+)* alias\.)/.test(subcommand + joined)
  ) {
    call.hide('makes git run another command');
  }

  call.files([literal('.')], 'list');

  if (repositoryOf(call.cwd).isBare) {
    call.caveat('would obey the settings of a bare repository');
  }
}

export const GIT: Program = {
  names: 'git',
  examine: examineGit,
  reads: [
    ...['git status -sb', 'git --no-pager -C src log --oneline -5', 'git diff main...HEAD -- a.txt'],
    ...['git show HEAD~1:a.txt', 'git branch -vv', 'git stash list', 'git -c color.ui=never diff'],
    ...['git grep x src', 'git check-ignore .env', 'git --version', 'git log --format=%h:%s'],
  ],
  asks: [
    ...['git diff --output=a.txt', 'git log --out b.txt', 'git diff --ext-diff', 'git show HEAD:.env'],
    ...[
      'git diff .env',
      'git blame -n .env',
      'git blame -S .env a.txt',
      'git branch new',
      'git branch -D main',
      'git tag v1',
      'git stash',
      'git -C .. status',
    ],
    ...['git config user.name x', 'git --git-dir=src status', 'git difftool', 'git diff --no-index . src'],
  ],
  hides: [
    'git -c core.fsmonitor=marker status',
    'git rebase -x marker',
    'git bisect run marker',
    'git grep -Omarker x',
  ],
};
