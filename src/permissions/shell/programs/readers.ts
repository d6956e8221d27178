/** The small programs that print files or facts. */
import { isMacOS } from '../../../platform/macos.ts';
import type { Call } from '../call.ts';
import { type ParsedArguments, parseArguments } from '../options.ts';
import type { Program } from './program.ts';
import { reader } from './reader.ts';

export const READERS: readonly Program[] = [
  reader({
    names: 'echo true false : pwd whoami id uname arch nproc uptime seq sleep basename dirname tr expr free',
    operands: 'text',
    reads: ['echo .env /etc', 'echo "$(pwd)" $HOME', 'uname -a'],
    asks: ['echo $GITHUB_TOKEN', 'echo hi > a.txt'],
  }),
  reader({ names: 'which type whereis', operands: 'text', reads: ['which node'] }),
  reader({ names: 'exit return', operands: 'text', reads: ['cd src || exit 1'] }),
  reader({
    names: 'date',
    operands: 'text',
    valued: '-d --date',
    inputs: '-f --file -r --reference',
    unsafe: '-s --set',
    also(call: Call, { operands }: ParsedArguments): void {
      if (operands.some(({ value }) => !value?.startsWith('+'))) {
        call.caveat('sets the clock');
      }
    },
    reads: ['date +%s', 'date -u -d yesterday'],
    asks: ['date -s tomorrow', 'date 01010000', 'date -f .env'],
  }),
  reader({
    names: 'hostname',
    operands: 'text',
    unsafe: '-F --file -b --boot',
    maxOperands: 0,
    reads: ['hostname'],
    asks: ['hostname other'],
  }),
  reader({
    names: 'cat tac nl rev head tail cut paste comm cmp column fold expand od',
    operands: 'read',
    reads: ['cat a.txt src/*.ts', 'head -n 5 a.txt', 'cut -d, -f1 a.txt', 'cat <(echo hi)', 'cat {a,b}.txt'],
    asks: ['cat .env', 'cat .e*', 'tail ../x', 'cat ~/x', 'cat "$file"', 'head < .env', 'cat .{e,f}nv'],
  }),
  reader({
    names: 'wc md5sum sha1sum sha256sum sha512sum shasum cksum',
    operands: 'read',
    unsafe: '--files0-from --check',
    also(call: Call, parsed: ParsedArguments): void {
      if (call.part.name !== 'wc' && parsed.has('-c')) {
        call.caveat('reads the files that another file names');
      }
    },
    reads: ['wc -lc a.txt', 'sha256sum a.txt'],
    asks: ['wc --files0-from=a.txt', 'md5sum -c a.txt'],
  }),
  reader({
    names: 'ls stat realpath readlink df',
    operands: 'list',
    reads: ['ls -la', 'ls -l .env src', 'stat a.txt'],
    asks: ['ls /', 'ls ~/.ssh', 'cd .. && ls'],
  }),
  reader({
    names: 'du',
    operands: 'list',
    inputs: '-X --exclude-from',
    unsafe: '--files0-from',
    reads: ['du -sh *'],
    asks: ['du --files0-from .env'],
  }),
  reader({
    names: 'tree',
    operands: 'list',
    outputs: '-o',
    unsafe: '-R -l --fromfile --fromtabfile --hintro --houtro --infofile',
    reads: ['tree -L 2 -I node_modules'],
    asks: ['tree -o a.txt', 'tree -Lo 2 a.txt'],
  }),
  reader({
    names: 'file',
    operands: 'read',
    unsafe: '-C --compile -f --files-from -m --magic-file -z -Z --uncompress',
    reads: ['file a.txt'],
    asks: ['file -C -m a.txt'],
  }),
  reader({
    names: 'sort',
    operands: 'read',
    valued: '-k -t -S --key --field-separator',
    outputs: '-o --output -T --temporary-directory',
    commands: '--compress-program',
    unsafe: '--files0-from',
    reads: ['sort -t/ -k2 -rn a.txt'],
    asks: ['sort -o b.txt a.txt', 'sort -rob.txt a.txt', 'sort a.txt --out=b.txt', 'sort $(echo -o) b.txt'],
    runs: ['sort --compress-program=marker a.txt'],
  }),
  reader({
    names: 'uniq',
    operands: 'read',
    valued: '-f -s -w',
    maxOperands: 1,
    also(call: Call): void {
      if (isMacOS() && parseArguments(call.args, '-f -s -w', true).operands.length > 1) {
        call.caveat('writes to the word after its file, even if that looks like an option');
      }
    },
    reads: ['uniq -c a.txt'],
    asks: ['uniq a.txt b.txt'],
  }),
  reader({
    names: 'xxd',
    operands: 'read',
    valued: '-l -s -c -g',
    maxOperands: 1,
    also(call: Call): void {
      // It takes `-cols` for one option and a lone `-` for a file, unlike getopt.
      if (call.args.some(({ value }) => /^-(?![lscgpu]$)/.test(value ?? '-'))) {
        call.caveat('has options that may make it write');
      }
    },
    reads: ['xxd -l 64 a.txt'],
    asks: ['xxd a.txt b.txt', 'xxd -r a.txt'],
  }),
  reader({
    names: 'lsof',
    operands: 'text',
    also(call: Call): void {
      if (!call.args.every(({ value }) => /^(-[tnPi]+|(-[tnP]*i)?(tcp|TCP)?:\d+)$/.test(value ?? ''))) {
        call.caveat('does more than look at a port');
      }
    },
    reads: ['lsof -ti:3000'],
    asks: ['lsof -Db'],
  }),
  reader({
    names: 'diff',
    operands: 'read',
    valued: '-U -C -I -x --exclude',
    inputs: '-X --exclude-from',
    unsafe: '--from-file --to-file',
    tree: (): string[] => ['--no-ignore', '--hidden', '--follow'],
    reads: ['diff -u a.txt b.txt', 'diff -r src src'],
    asks: ['diff -rN . src', 'diff a.txt .env', 'diff -N --from-file=. src'],
  }),
  reader({
    names: 'jq',
    operands: 'read',
    valued: '--indent',
    patternOptions: '',
    switches: '--raw-output --compact-output --slurp --sort-keys --null-input --exit-status --tab',
    unsafe: '-f -L',
    also(call: Call, { operands }: ParsedArguments): void {
      if (/(?<![.\w])env\b|ENV|\b(import|include|modulemeta)\b/.test(operands[0]?.value ?? '')) {
        call.caveat('reads the environment or other files');
      }
    },
    reads: ['jq -r .key a.txt', 'jq .env a.txt'],
    asks: ['jq -n env', 'jq -R . .env', 'jq -n --rawfile x .env .'],
  }),
];
