/** The programs that run another command. */
import type { Call } from '../call.ts';
import { listOf, type ParsedArguments, parseArguments } from '../options.ts';
import { type Argument, literal } from '../parts.ts';
import { type Program, prefixOf } from './program.ts';

/** Options are listed in strings, separated by spaces. */
export interface Wrapping {
  valued?: string;
  /** With `valued`, every option that is understood. After another, the command's start is a guess. */
  switches?: string;
  /** Options whose value is the directory that the command runs in. */
  directories?: string;
  /** Operands before the command, such as a duration. */
  skipped?: number;
  /** Whether `NAME=value` may stand before the command. */
  takesVariables?: boolean;
  /** Whether it does something of its own, so that a rule must name it and not only the command. */
  acts?: boolean;
  rewrite?(command: Argument[], parsed: ParsedArguments): Argument[];
}

const SHELL_SWITCHES = '-c -e -u -x -l -o -n --login --norc --noprofile';

export function examineWrapping(call: Call, args: Argument[], wrapping: Wrapping): void {
  const valued = `${wrapping.valued ?? ''} ${wrapping.directories ?? ''}`;
  const parsed = parseArguments(args, valued, true);
  const known = listOf(`${valued} ${wrapping.switches ?? ''} --version --help`);
  const command = parsed.operands.slice(wrapping.skipped);
  const own = args.slice(0, args.length - command.length);

  if (
    parsed.options.some(({ name }) => !known.includes(name)) ||
    own.some(({ value }) => value === undefined)
  ) {
    call.hide('has options that leave its command in doubt');
  }

  for (const directory of parsed.values(wrapping.directories)) {
    call.moveTo(directory);
  }

  while (wrapping.takesVariables && command[0]?.value?.match(/^-$|=/)) {
    const { text, value = '' } = command.shift() ?? literal('');

    call.setVariable(value.split('=', 1).join(), { text, value: value.slice(value.indexOf('=') + 1) });
  }

  const inner = call.run(wrapping.rewrite?.(command, parsed) ?? command);

  if (inner && wrapping.acts) {
    const lead = call.part.words.slice(0, -command.length).map(({ value = '' }) => value);

    inner.isLaunched = true;
    call.part.prefix =
      inner.prefix && lead.every((word) => /^[\w./-]+$/.test(word)) ? [...lead, ...inner.prefix] : undefined;
  } else if (inner) {
    call.part.conduct = 'passes';
  }
}

function wrapper(row: Omit<Program, 'examine'> & Wrapping): Program {
  return { ...row, examine: (call: Call): void => examineWrapping(call, call.args, row) };
}

function examineShell(call: Call): void {
  const parsed = parseArguments(call.args, '-o -O --rcfile --init-file', true);
  const [first] = parsed.operands;
  const isUsual = parsed.options.every(({ name }) => listOf(SHELL_SWITCHES).includes(name));
  const hasOddSetting = parsed.values('-o').some(({ value }) => value !== 'pipefail');

  if (first && (first.value === undefined || /^[+-]|^\/(dev|proc)\//.test(first.value))) {
    call.hide('runs text that is known only when it runs');
  } else if (first && parsed.has('-c')) {
    // The other shells read some lines in their own way, so for them the analysis proves nothing.
    call.part.conduct = call.part.name === 'bash' && isUsual && !hasOddSetting ? 'passes' : 'acts';
    call.script(first);
  } else if (first && !parsed.has('-s')) {
    call.mention(parsed.operands);
  } else if (call.input) {
    call.script(call.input);
  } else {
    call.part.isPrompt = !parsed.has('--version');
  }
}

function joinedScript(words: Argument[]): Argument {
  const isKnown = words.every(({ value, isGlobbed }) => value !== undefined && !isGlobbed);

  return { text: '', value: isKnown ? words.map(({ value }) => value).join(' ') : undefined };
}

export const WRAPPERS: readonly Program[] = [
  wrapper({
    names: 'env',
    valued: '-u --unset',
    switches: '-i --ignore-environment',
    directories: '-C --chdir',
    takesVariables: true,
    reads: ['env LANG=C ls', 'env -C src cat c.ts'],
    asks: ['env', 'env PATH=. ls', 'env -C .. ls'],
    runs: ['env -i -u X A=1 marker', 'env - marker'],
    hides: ['env -S "marker x"', 'env BASH_ENV=a.txt bash -c ls'],
  }),
  wrapper({
    names: 'timeout gtimeout',
    valued: '-k -s --kill-after --signal',
    switches: '-v --foreground --preserve-status',
    skipped: 1,
    reads: ['timeout 5 ls'],
    runs: ['timeout -s KILL 5 marker'],
    hides: ['timeout $t ls'],
  }),
  wrapper({
    names: 'nice stdbuf',
    valued: '-n -i -o -e --adjustment',
    switches: '-0 -1 -2 -3 -4 -5 -6 -7 -8 -9',
    runs: ['nice -n 5 marker', 'nice -10 marker', 'stdbuf -oL marker'],
  }),
  wrapper({ names: 'time', switches: '-p -v -l', runs: ['\\time -v marker'], asks: ['\\time -o a.txt ls'] }),
  wrapper({ names: 'exec builtin', runs: ['exec marker', 'builtin eval marker'], hides: ['exec -a x ls'] }),
  wrapper({
    names: 'nohup setsid caffeinate busybox xvfb-run',
    switches: '-f -w -i -a',
    acts: true,
    runs: ['nohup marker &'],
    asks: ['nohup ls'],
  }),
  wrapper({
    names: 'npx bunx pnpx uvx',
    valued: '-p --package --from --with',
    switches: '-y --yes --no --no-install -q --quiet --bun',
    acts: true,
    rewrite: (command: Argument[]): Argument[] =>
      command.map((word, index) =>
        index === 0 ? { ...word, value: word.value?.replace(/(?<=.)@.*/, '') } : word,
      ),
    runs: ['npx -y marker@2 x'],
    asks: ['npx ls'],
    hides: ['npx -c marker'],
  }),
  wrapper({
    names: 'xargs',
    valued: '-n -P -I -L -d -s --max-args --max-procs --delimiter',
    switches: '-0 -r -t --null --no-run-if-empty',
    rewrite(command: Argument[], parsed: ParsedArguments): Argument[] {
      const marks = parsed.values('-I').map(({ value = '' }) => value);
      const filled = command.map((word) =>
        marks.some((mark) => word.value?.includes(mark)) ? { text: word.text } : word,
      );

      return [...(command.length > 0 ? filled : [literal('echo')]), { text: '…' }];
    },
    reads: ['ls | xargs -n1 basename'],
    asks: ['ls | xargs cat'],
    runs: ['ls | xargs -0 -I{} marker {}'],
    hides: ['ls | xargs -I% % x', 'ls | xargs env', 'ls | xargs sh -c'],
  }),
  {
    names: 'sudo doas',
    examine(call: Call): void {
      const options = {
        valued: '-u -g --user',
        switches: '-n -E -H -S -k',
        takesVariables: true,
        acts: true,
      };

      examineWrapping(call, call.args, options);
      call.part.prefix = undefined;
    },
    asks: ['sudo ls'],
    runs: ['sudo -u root A=1 marker'],
    hides: ['sudo -s'],
  },
  {
    names: 'command',
    examine(call: Call): void {
      if (parseArguments(call.args, undefined, true).has('-v -V')) {
        call.part.conduct = 'reads';
        call.part.prefix = prefixOf(call, 0)?.concat(call.args[0]?.text ?? []);
      } else {
        examineWrapping(call, call.args, { switches: '-p' });
      }
    },
    reads: ['command -v marker'],
    runs: ['command -p marker'],
  },
  {
    names: 'bash sh dash zsh ksh ash fish',
    examine: examineShell,
    reads: ['bash -lc "ls | wc -l"'],
    asks: ['bash a.txt', 'bash', 'sh -c ls', 'bash -O dotglob -c "cat *"'],
    runs: ['sh -ec "ls; marker"', 'bash <<END\nmarker\nEND', 'bash -euo pipefail -c marker', 'sh <<< marker'],
    hides: ['cat a.txt | sh', 'bash -c "$x"', 'bash <(cat a.txt)', 'bash < a.txt', 'bash +x -c marker'],
  },
  {
    names: 'eval',
    examine(call: Call): void {
      call.part.conduct = 'passes';
      call.script(joinedScript(call.args.slice(call.args[0]?.value === '--' ? 1 : 0)));
    },
    runs: ['eval "ls;" marker'],
    hides: ['eval "$(cat a.txt)"'],
  },
  {
    names: 'watch',
    examine: (call: Call): void =>
      call.aside(() => call.script(joinedScript(parseArguments(call.args, '-n --interval', true).operands))),
    runs: ['watch -n 1 marker'],
  },
  {
    names: 'su script flock parallel chroot unshare nsenter strace ltrace ionice taskset chrt runuser',
    examine: (call: Call): void => call.hide('runs a command that the analysis does not follow'),
    hides: ['flock a.txt marker'],
  },
];
