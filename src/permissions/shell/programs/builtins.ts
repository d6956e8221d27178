/** The shell's own commands that change its state. */
import { isAbsolute, resolve } from 'node:path';
import { isDirectory } from '../../../platform/paths.ts';
import type { Call } from '../call.ts';
import { diskPath } from '../globs.ts';
import { parseArguments } from '../options.ts';
import { type Argument, literal } from '../parts.ts';
import { type Program, prefixOf } from './program.ts';

function examineCd(call: Call): void {
  const { scope, args, part } = call;
  const [{ value: word } = literal(scope.home), ...others] = args;
  const value = word && diskPath(scope.cwd, word);
  const isSearched = scope.hasSearchPath && !/^\.{0,2}\//.test(value ?? '');
  // Bash takes `..` by the names on the way or by the disk, whichever works, and the two can differ.
  const climbsBack = /(?<!^|\.\.)\/+\.\.(\/|$)/.test(value ?? '');
  const isPlain = value && !/^[-+]/.test(value) && others.length === 0 && !isSearched && !climbsBack;
  const isKnown = isPlain && (scope.cwd || isAbsolute(value)) && (part.name === 'cd' || args.length > 0);
  const target = isKnown && part.name !== 'popd' ? resolve(scope.cwd ?? '/', value) : undefined;

  call.files([{ text: part.text, value: target }], 'list');
  part.conduct = 'passes';
  scope.cwd = target;
  scope.isDoubtful ||= target !== undefined && !isDirectory(target);
}

/** A name such as `a[$(command)]` runs the command. */
function setNames(call: Call, names: Argument[]): void {
  for (const { text, value = '' } of names) {
    if (!/^\w+$/.test(value)) {
      call.hide('takes a name that is evaluated');
    } else if (!text.startsWith(`${value}=`)) {
      call.setVariable(value, { text: call.part.text });
    }
  }
}

export const BUILTINS: readonly Program[] = [
  {
    names: 'cd pushd popd',
    examine: examineCd,
    reads: ['cd src && cat ../a.txt', 'cd src; cat c.ts', '(cd src); cat a.txt', 'cd src | cat a.txt'],
    asks: [
      ...['cd', 'cd -', 'cd src && cat ../.env', '(cd src); cat ../a.txt', 'cd missing; cat ../a.txt'],
      ...['false && cd src; cat ../a.txt', 'true || cd src && cat ../a.txt', '! cd missing && cat ../a.txt'],
      ...['if false; then cd src; fi; cat ../a.txt', 'cd src; for i in 1 2; do cd ..; done'],
      ...['env cd src; cat ../a.txt', 'cd src & cat ../a.txt', './cd src; cat ../a.txt'],
    ],
  },
  {
    names: 'export declare typeset local readonly unset',
    examine(call: Call): void {
      const parsed = parseArguments(call.args, undefined);

      call.part.conduct = parsed.operands.length > 0 && !parsed.has('-p -f') ? 'passes' : 'acts';
      setNames(call, parsed.operands);

      if (
        parsed.has('-n -i') ||
        (parsed.has('-a -A') && parsed.operands.some(({ text }) => /=["'$\\]/.test(text)))
      ) {
        call.hide('makes a variable whose text is evaluated');
      }
    },
    reads: ['export CI=1; ls'],
    asks: ['export', 'export PATH=.; ls', 'declare -p HOME'],
    hides: ['declare -i n', 'export "$x"', "unset 'a[$(marker)]'"],
  },
  {
    names: 'read mapfile readarray getopts',
    examine(call: Call): void {
      const isRead = call.part.name === 'read';
      const parsed = parseArguments(call.args, isRead ? '-a -d -n -N -p -t -u -i' : '-d -n -O -s -u');

      call.part.conduct = 'passes';
      setNames(call, [...parsed.operands, ...parsed.values('-a')]);

      if (parsed.has('-C')) {
        call.hide('runs a callback');
      }
    },
    reads: ['while read -r line; do echo "$line"; done < a.txt'],
    asks: ['read PATH < a.txt; ls'],
    hides: ['read n < a.txt; echo $((n))', 'mapfile -C marker x'],
  },
  {
    names: 'printf',
    examine(call: Call): void {
      const [first] = call.args;

      call.part.conduct = 'reads';
      call.part.prefix = prefixOf(call, 0);
      setNames(call, parseArguments(call.args, '-v', true).values('-v'));

      if (call.args.some(({ value }) => /%[^a-z%\\]{0,9}[hlLjzt]*n/.test(value ?? ''))) {
        call.caveat('may set a variable with %n');
      }

      if (first && first.value === undefined && !/^["']?[\w%]/.test(first.text)) {
        call.hide('has a format that is known only when it runs');
      }
    },
    reads: ['printf "%s\\n" a'],
    asks: ['printf -v PATH .', 'printf %n PATH'],
    hides: ["printf -v 'a[$(marker)]' x"],
  },
  {
    names: 'test [',
    examine(call: Call): void {
      const after = (test: RegExp): Argument[] =>
        call.args.slice(1).filter((_, index) => test.test(call.args[index]?.value ?? ''));
      // Unquoted, a variable can split into `-v` and a name that is evaluated.
      const maySplit = call.args.some(
        ({ text, value }) => value === undefined && !/^("[^"@]*"|\$[?#])$/.test(text),
      );

      call.part.conduct = maySplit ? 'acts' : 'reads';
      call.part.prefix = [call.part.name];
      call.files(after(/^-[b-hkprsuwxGLNOS]$/), 'list');
      setNames(call, after(/^-v$/));

      if (after(/^$/).some(({ value }) => value === undefined)) {
        call.hide('has an operator that is known only when it runs');
      }
    },
    reads: ['[ -f .env ] && echo yes', 'test -d src'],
    asks: ['test -e ~/.ssh', '[ $(cat a.txt) ]'],
    hides: ["test -v 'a[$(marker)]'"],
  },
  {
    names: 'let',
    examine(call: Call): void {
      call.part.conduct = 'passes';

      for (const { text } of call.args) {
        call.evaluateSum(text);
      }
    },
    reads: ['let n=1+2'],
    hides: ["let 'a[$(marker)]'"],
  },
  {
    names: 'set wait shift break continue',
    examine(call: Call): void {
      const isPlain = call.args.every(({ value }) =>
        /^([-+][euxo]+|pipefail|errexit|\d+)$/.test(value ?? ''),
      );

      call.part.conduct = isPlain && (call.part.name !== 'set' || call.args.length > 0) ? 'passes' : 'acts';
    },
    reads: ['set -euo pipefail; ls'],
    asks: ['set', 'set -f'],
  },
  {
    names: 'trap',
    examine(call: Call): void {
      const [action] = parseArguments(call.args, undefined, true).operands;

      call.cwd = undefined;
      call.aside(() => call.script(action && action.value !== '-' ? action : literal('')));
    },
    runs: ['trap "marker x" EXIT'],
  },
  {
    names: 'source .',
    examine(call: Call): void {
      call.mention(call.args);

      if (/^(--|\/dev\/|\/proc\/)/.test(call.args[0]?.value ?? '--')) {
        call.hide('runs text that is known only when it runs');
      }
    },
    asks: ['source a.txt'],
    hides: ['. <(cat a.txt)', 'source /dev/stdin'],
  },
  {
    names: 'alias hash enable bind complete compgen fc',
    examine: (call: Call): void => call.hide('can make a word run any command'),
    hides: ['alias ls=marker', 'hash -p ./marker ls'],
  },
];
