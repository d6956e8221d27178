/** sed and awk, whose scripts can write files and run commands, and the programs that change files. */
import { isMacOS } from '../../../platform/macos.ts';
import type { Call } from '../call.ts';
import { type ParsedArguments, parseArguments } from '../options.ts';
import type { Argument } from '../parts.ts';
import { type Program, prefixOf } from './program.ts';
import { examineReading, type Reading, reader } from './reader.ts';

const MAX_SED_CHARACTERS = 4000;

/** Text up to a delimiter. Seds disagree on a delimiter inside brackets, so that is left unmatched. */
const upTo = (end: string): string =>
  String.raw`(?:\\.|\[\^?(?:\[:\w+:\]|(?!${end})[^\][\n])+\]|(?!${end})[^\\[\n])*${end}`;

const ADDRESS = String.raw`(?:[\d$+~]+|/${upTo('/')}I?)`;
const SUBSTITUTION = String.raw`s(?<end>[/|#,:@!])${upTo('\\k<end>')}(?:\\.|(?!\k<end>)[^\\\n])*\k<end>[gpiI\d]*`;
const SED_COMMAND = new RegExp(
  String.raw`[\s;]+|(?:${ADDRESS}(?:,${ADDRESS})?)? *(?:! *)?(?:[{}]|(?:[pdqnNDPgGhHxl=]|${SUBSTITUTION})(?= *(?:[;}\n]|$))|[aic][ \\][^\n]*$)`,
  'gy',
);

function examineSed(call: Call, parsed: ParsedArguments, files: Argument[]): void {
  const given = parsed.values('-e --expression');

  for (const { value } of given.length > 0 ? given : parsed.operands.slice(0, 1)) {
    if (value && value.length > MAX_SED_CHARACTERS) {
      call.hide(`has a script of more than ${MAX_SED_CHARACTERS} characters`);
      continue;
    }

    const rest = value?.replace(SED_COMMAND, '');

    if (rest && /(?<![a-zA-Z])[gpiImM]*e|\bs.*\W[gpiImM\d]*e[gpiImM\d]*\s*($|[;}])/m.test(rest)) {
      call.hide('has a script that may run commands');
    } else if (rest !== '') {
      call.caveat('has a script that may read or write other files');
    }
  }

  if (parsed.has('-l')) {
    call.hide('has -l, after which GNU sed and BSD sed take different words for the script');
  }

  if (parsed.has('-i -I --in-place')) {
    call.part.conduct = 'acts';
    call.files(files, 'write', { isExtra: true });
  }
}

const SED: Reading = {
  operands: 'read',
  valued: '-e --expression',
  unsafe: '-f --file',
  patternOptions: '-e --expression',
  switches: '--quiet --silent --regexp-extended --in-place --null-data',
  also: examineSed,
};

/** In BSD sed the word after `-i` is the suffix of a backup, and options end at the first operand. */
function examineBsdSed(call: Call): void {
  const isSuffix = ({ value }: Argument, index: number): boolean =>
    /^-[anrsuE]*[iI]$/.test(call.args[index - 1]?.value ?? '') && /^(\.\w+|~)?$/.test(value ?? '-');
  const args = call.args.filter((word, index) => !isSuffix(word, index));
  const early = parseArguments(args, SED.valued, true);

  examineReading(call, args, SED);

  if (early.options.length < parseArguments(args, SED.valued).options.length) {
    call.caveat('has options after its script, which BSD sed takes for files');
  }
}

function examineAwk(call: Call, { operands, options }: ParsedArguments): void {
  const script = operands[0]?.value ?? '';
  const afterPrint = script.slice(script.includes('print') ? script.indexOf('print') : script.length);

  if (/system|@/.test(script) || /(?<!\|)\|(?!\|)/.test(script.includes('getline') ? script : afterPrint)) {
    call.hide('has a script that may run commands');
  } else if (/getline|ENVIRON|ARGV|SYMTAB/.test(script) || afterPrint.includes('>')) {
    call.caveat('has a script that may read or write other files');
  } else if (options.some(({ name }) => name !== '-F' && name !== '-v')) {
    call.caveat('has options that may load or write other files');
  }
}

export const EDITORS: readonly Program[] = [
  {
    names: 'sed gsed',
    examine(call: Call): void {
      call.part.prefix = prefixOf(call, 0);

      if (isMacOS() && call.part.name === 'sed') {
        examineBsdSed(call);
      } else {
        examineReading(call, call.args, SED);
      }
    },
    reads: ["sed -n '1,20p;$p' a.txt", "sed -E 's|a[0-9]+|we|g' a.txt", "sed -n '/one/,/end/{p}' a.txt"],
    asks: ['sed -i s/a/b/ a.txt', 'sed -ni.bak p a.txt', "sed 's/a/b/w b.txt' a.txt", "sed '1r .env' a.txt"],
    hides: ["sed '1e marker' a.txt", "sed -e p -e 's/.*/marker/ge' a.txt"],
  },
  reader({
    names: 'awk gawk mawk',
    operands: 'read',
    valued: '-F -v',
    patternOptions: '',
    also: examineAwk,
    reads: ["awk -F: 'NR > 1 { print $1 }' a.txt"],
    asks: ['awk \'{ print > "b.txt" }\' a.txt', 'awk -f a.txt', 'awk 1 .env'],
    hides: ['awk \'BEGIN { system("marker") }\'', 'awk \'{ print | "sh" }\''],
  }),
  {
    names: 'touch mkdir tee rmdir',
    examine(call: Call): void {
      call.part.prefix = prefixOf(call, 0);
      call.files(parseArguments(call.args, '-m -d -t').operands, 'write');
      call.mention(call.args);
    },
    asks: ['mkdir -p x', 'echo hi | tee a.txt'],
  },
  {
    names: 'cp mv ln',
    examine(call: Call): void {
      const parsed = parseArguments(call.args, '-t --target-directory');
      const [target = parsed.operands.pop()] = parsed.values('-t --target-directory');

      call.part.prefix = call.part.name === 'cp' ? prefixOf(call, 0) : undefined;
      call.files(parsed.operands, call.part.name === 'mv' ? 'write' : 'read');
      call.files(target ? [target] : [], 'write');
    },
    asks: ['cp a.txt b.txt'],
  },
  {
    names: 'rm unlink shred',
    examine(call: Call): void {
      const { operands } = parseArguments(call.args, undefined);

      call.files(operands, 'write');
      call.destroy({ kind: 'delete', paths: call.presentPaths(operands), includesIgnored: true });
    },
    asks: ['rm -rf src'],
  },
];
