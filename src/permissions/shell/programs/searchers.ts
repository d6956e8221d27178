/** The programs that go through a tree of files. */
import type { Call } from '../call.ts';
import type { ParsedArguments } from '../options.ts';
import { type Argument, literal } from '../parts.ts';
import { type Program, prefixOf } from './program.ts';
import { reader } from './reader.ts';

const SEARCH_SWITCHES = `--ignore-case --line-number --count --files-with-matches --files-without-match --quiet
  --word-regexp --line-regexp --invert-match --only-matching --fixed-strings --no-filename --with-filename
  --no-messages --null --text --version`;

const RIPGREP_SELECTORS = `-g --glob --iglob -t --type -T --type-not -u --unrestricted -. --hidden -L --follow
  --no-ignore --no-ignore-vcs -d --max-depth`;

const FIND_TEST_WITH_VALUE =
  /^-(i?name|i?path|i?wholename|i?regex|regextype|x?type|m(ax|in)depth|size|[acm](time|min)|perm|user|group|links|printf)$/;
const FIND_SWITCH =
  /^([()!,]|-(not|a|and|o|or|print0?|ls|prune|quit|empty|depth|xdev|true|false|readable|writable|executable))$/;

function grepTree(parsed: ParsedArguments): string[] | undefined {
  const named = (name: string): string[] =>
    parsed.options.flatMap((option) => (option.name === name ? (option.value?.value ?? '*') : []));
  // Only for plain names do the two programs' globs agree. After an --exclude, grep takes what no glob names.
  const arePlain = (globs: string[]): boolean => globs.every((glob) => /^[\w*.-]+$/.test(glob));
  const included = named('--exclude').length === 0 && arePlain(named('--include')) ? named('--include') : [];
  // A later --include can bring a name back. Unlike ripgrep's globs, its types leave no folder out.
  const excluded =
    named('--include').length === 0 ? named('--exclude').filter((glob) => arePlain([glob])) : [];
  const skipped = arePlain(named('--exclude-dir')) ? named('--exclude-dir') : [];

  if (!parsed.has('-r -R -d --recursive --dereference-recursive --directories')) {
    return undefined;
  }

  return [
    ...['--no-ignore', '--hidden', ...(parsed.has('-R -S --dereference-recursive') ? ['--follow'] : [])],
    ...included.map((glob) => `--glob=${glob}`),
    ...excluded.flatMap((glob) => [`--type-add=excluded:${glob}`, '--type-not=excluded']),
    ...skipped.map((glob) => `--glob=!${glob}/`),
  ];
}

function ripgrepTree({ options, find }: ParsedArguments): string[] | undefined {
  const selectors = find(RIPGREP_SELECTORS).flatMap(({ name, value }) =>
    value ? [name, value.value ?? '*'] : name,
  );

  if (options.some(({ name }) => name === '--files')) {
    return undefined;
  }

  // A glob with a directory starts from where the command runs, and the listing starts somewhere else.
  return selectors.some((word) => word.includes('/')) ? ['--no-ignore', '--hidden', '--follow'] : selectors;
}

function examineFind(call: Call): void {
  const firstTest = call.args.findIndex(({ value }) => /^[-(!]/.test(value ?? ''));
  const named = firstTest === -1 ? call.args : call.args.slice(0, firstTest);
  const starts = named.length > 0 ? named : [literal('.')];
  const queue = call.args.slice(named.length)[Symbol.iterator]();
  let isPlain = call.args.every(({ value }) => value !== undefined);
  let deletes = false;

  call.part.prefix = prefixOf(call, 0);
  call.part.conduct = isPlain ? 'reads' : 'acts';

  for (const { value = '' } of queue) {
    if (FIND_TEST_WITH_VALUE.test(value)) {
      queue.next();
    } else if (/^-(exec|ok)(dir)?$/.test(value)) {
      isPlain = false;
      examineAction(call, queue, value.endsWith('dir'));
    } else if (/^-c?newer$/.test(value)) {
      call.files([queue.next().value ?? literal('.')], 'list');
    } else if (value === '-delete') {
      deletes = true;
    } else if (!FIND_SWITCH.test(value)) {
      isPlain = false;
      call.caveat(`may do more than list files, because of ${value || 'a word known only when it runs'}`);
    }
  }

  call.files(starts, deletes ? 'write' : 'list');

  if (deletes) {
    const args = call.args.map(({ value = '' }) => (value === '-delete' ? '-print0' : value));
    const prints = call.args.some(({ value }) => /^-(print|ls|prune)/.test(value ?? ''));
    const search = isPlain && !prints && call.cwd ? { cwd: call.cwd, args } : undefined;

    call.caveat('deletes files');
    call.destroy({ kind: 'delete', paths: call.presentPaths(starts), includesIgnored: true, search });
  }
}

/** Arguments with which `find` only prints the files that these would act on. Undefined if a word is not known. */
export function findListing(args: readonly Argument[]): string[] | undefined {
  const queue = args[Symbol.iterator]();
  const listing: string[] = [];
  let hasTests = false;

  for (const { value } of queue) {
    hasTests ||= /^[-(!]/.test(value ?? '');

    if (value === undefined) {
      return undefined;
    }

    if (/^-(exec|ok)(dir)?$/.test(value)) {
      takeAction(queue);
      listing.push('-print0');
    } else if (/^-(print0?|ls)$/.test(value)) {
      listing.push('-print0');
    } else if (FIND_TEST_WITH_VALUE.test(value) && value !== '-printf') {
      listing.push(value, queue.next().value?.value ?? '*');
    } else if (!hasTests || FIND_SWITCH.test(value)) {
      listing.push(value);
    } else {
      return undefined;
    }
  }

  if (listing.includes('-print0')) {
    return listing;
  }

  const firstTest = listing.findIndex((word) => /^[-(!]/.test(word));

  // With no action, find prints whatever the tests match as a whole.
  return firstTest === -1
    ? [...listing, '-print0']
    : [...listing.toSpliced(firstTest, 0, '('), ')', '-print0'];
}

/** Takes the command after `-exec` off the queue. */
function takeAction(queue: Iterator<Argument>): Argument[] {
  const words: Argument[] = [];

  for (let next = queue.next(); !next.done; next = queue.next()) {
    const { text, value } = next.value;

    if (value === ';' || (value === '+' && words.at(-1)?.text.includes('{}'))) {
      break;
    }

    words.push(value?.includes('{}') ? { text } : next.value);
  }

  return words;
}

function examineAction(call: Call, queue: Iterator<Argument>, runsElsewhere: boolean): void {
  const words = takeAction(queue);
  const { cwd } = call;

  call.cwd = runsElsewhere ? undefined : cwd;
  call.aside(() => call.run(words));
  call.cwd = cwd;
}

export const SEARCHERS: readonly Program[] = [
  reader({
    names: 'grep egrep fgrep',
    operands: 'read',
    valued: `-e --regexp -m --max-count -A -B -C --after-context --before-context --context -d -D
      --include --exclude --exclude-dir --binary-files`,
    inputs: '-f --file --exclude-from',
    patternOptions: '-e --regexp -f --file',
    switches: `${SEARCH_SWITCHES} --recursive --extended-regexp --perl-regexp --color --colour`,
    tree: grepTree,
    reads: [
      'grep -n /api/ a.txt',
      'grep .env a.txt',
      'grep -rn x src',
      'grep -r --include="*.ts" x .',
      'grep -r --exclude=.env x .',
    ],
    asks: [
      'grep -r KEY',
      'grep -rn KEY .',
      'grep -e KEY .env',
      'grep --reg=KEY .env',
      'grep -f.env a.txt',
      'grep -r --exclude=a.txt KEY .',
    ],
  }),
  reader({
    names: 'rg',
    operands: 'read',
    valued: `-e --regexp -m --max-count -A -B -C --after-context --before-context --context -g --glob --iglob
      -t --type -T --type-not -d --max-depth -r --replace -M --max-columns -j -E --color --sort`,
    inputs: '-f --file',
    commands: '--pre --hostname-bin',
    unsafe: '-z --search-zip',
    patternOptions: '-e --regexp -f --file --files',
    switches: `${SEARCH_SWITCHES} --files --hidden --follow --no-ignore --no-ignore-vcs --unrestricted --json
      --smart-case --case-sensitive --multiline --no-heading --heading --pcre2 --vimgrep --stats --column`,
    tree: ripgrepTree,
    also: (call: Call): void => call.files([literal('.')], 'list'),
    reads: ['rg KEY', 'rg -n -t ts x src', 'rg --files --hidden'],
    asks: ['rg --hidden KEY', 'rg -uu KEY', 'rg -g .env KEY', 'rg KEY .env', 'rg -z x', 'rg --files /'],
    runs: ['rg --pre marker x'],
  }),
  {
    names: 'find',
    examine: examineFind,
    reads: ['find . -name "*.ts" -not -path "./x/*"', 'find src -type f -exec echo found \\;'],
    asks: ['find . -delete', 'find / -name x', 'find . -fprint a.txt', 'find -L .', 'find . -exec cat {} +'],
    runs: ['find . -exec marker {} \\;', 'find . -exec echo {} + -okdir marker \\;'],
    hides: ['find . -exec {} \\;', 'find . -exec sh -c "echo {}" \\;'],
  },
  {
    names: 'fd fdfind',
    examine(call: Call): void {
      const action = call.args.findIndex(({ value }) => /^(-\w*[xX]|--exec(-batch)?)$/.test(value ?? ''));

      if (action !== -1) {
        call.aside(() => call.run([...call.args.slice(action + 1), { text: '{}' }]));
      } else if (call.args.every(({ value }) => /^(-[HIetdEgi]|[^-].*)$/.test(value ?? ''))) {
        call.part.conduct = 'reads';
        call.part.prefix = prefixOf(call, 0);
        call.files([literal('.'), ...call.args], 'list');
      } else if (call.args.some(({ value }) => /^(-\w*[xX]|--exec)/.test(value ?? '-x'))) {
        call.hide('may run another program');
      }
    },
    reads: ['fd -e ts name src'],
    asks: ['fd name /'],
    runs: ['fd -e ts -x marker'],
    hides: ['fd --exec=marker'],
  },
];
