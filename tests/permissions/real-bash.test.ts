/** Lines made of marker programs, which only log their own names, run in real bash beside the analysis. */
import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyse } from '../../src/permissions/shell/analysis/analyse.ts';
import { createMachine } from '../support/machine.ts';
import { IS_MACOS } from '../support/system.ts';

const RUNS = 400;
const MARKERS = 40;
const HAS_BASH = spawnSync('bash', ['-c', 'true']).status === 0;

type Form = (first: string, second: string) => string;

const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** Each `MARK` becomes a marker of its own, so that finding one cannot excuse missing another. */
const LEAVES = [
  ...['MARK', 'MARK a "b c"', '"MARK"', "'MARK'", '\\MARK', "$'MARK'", 'bin/MARK', 'A=1 MARK', '2>&1 MARK'],
  ...['env A=1 MARK', 'command MARK', 'nice -n 1 MARK', 'nohup MARK', 'time MARK', '(exec MARK)', '{MARK,x}'],
  ...['echo x | xargs MARK', 'echo x | xargs -I{} MARK {}', 'find . -maxdepth 0 -exec MARK {} \\;'],
  ...['echo `MARK`', 'echo "`echo \\`MARK\\``"', 'true \\\n && MARK', 'echo a#b; MARK', 'true # x\nMARK'],
];

const OPAQUE_LEAVES = [
  ...['v=MARK; $v', '$(echo MARK)', 'echo MARK | bash', 'v=MARK; eval "$v"', "v='a[$(MARK)]'; echo $((v))"],
  ...["[[ 'a[$(MARK)]' -eq 0 ]]", "eval v='1;MARK'", "printf -v 'a[$(MARK)]' x", 'bin/MARK*'],
];

const FORMS: Form[] = [
  ...['&&', '||', ';', '|', '|&', '\n', '&'].map(
    (operator): Form =>
      (a, b) =>
        `{ ${a}\n} ${operator} ${b}`,
  ),
  (a, b) => `${a}; ${b}`,
  (a) => `( ${a}\n)`,
  (a) => `! { ${a}\n}`,
  (a, b) => `if ${a}\nthen ${b}\nfi`,
  (a, b) => `if false; then :; elif ${a}\nthen ${b}\nelse :; fi`,
  (a, b) => `for i in $( ${a}\n) 1; do ${b}\ndone`,
  (a, b) => `while ${a}\ndo ${b}\nbreak; done`,
  (a, b) => `case x$( ${a}\n) in x*) ${b}\n;; esac`,
  (a) => `case x in $( ${a}\n)) ;; esac`,
  (a) => `echo "x $( ${a}\n)"`,
  (a) => `w=$( ${a}\n)`,
  (a) => `export w="$( ${a}\n)"`,
  (a) => `list=(1 $( ${a}\n))`,
  (a) => `cat <( ${a}\n)`,
  (a) => `echo "\${unset:-$( ${a}\n)}"`,
  (a) => `echo \${HOME/x/$( ${a}\n)}`,
  (a) => `true > /dev/null$( ${a}\n)`,
  (a) => `cat <<< "$( ${a}\n)"`,
  (a) => `{ cat <<END${a.length}\nx $( ${a}\n)\nEND${a.length}\n}`,
  (a) => `{ bash <<'END${a.length}'\n${a}\nEND${a.length}\n}`,
  (a) => `[[ -n $( ${a}\n) ]]`,
  (a) => `echo $(( 1 + 0$( ${a}\n) ))`,
  (a) => `f${a.length}() { ${a}\n}; f${a.length}`,
  (a) => `eval ${quoted(a)}`,
  (a) => `bash -c ${quoted(a)}`,
  (a) => `( trap ${quoted(a)} EXIT )`,
];

function lines(depth: number): fc.Arbitrary<string> {
  const leaf = fc.oneof(
    { weight: 15, arbitrary: fc.constantFrom(...LEAVES) },
    { weight: 1, arbitrary: fc.constantFrom(...OPAQUE_LEAVES) },
  );

  return depth === 0
    ? leaf
    : fc.tuple(fc.constantFrom(...FORMS), lines(depth - 1), leaf).map(([form, a, b]) => form(a, b));
}

test.skipIf(!HAS_BASH)('every command that bash runs was found, or the line was called opaque', () => {
  const names = Array.from({ length: MARKERS }, (_, index) => `marker_${index}x`);
  const machine = createMachine(
    Object.fromEntries(names.map((name) => [`bin/${name}`, `#!/bin/sh\necho ${name} >&9\n`])),
  );
  const env = { ...machine.env, PATH: `${join(machine.project, 'bin')}:${machine.env.PATH}` };
  let followed = 0;

  for (const name of names) {
    chmodSync(join(machine.project, 'bin', name), 0o755);
  }

  fc.assert(
    fc.property(fc.nat(3).chain(lines), (template) => {
      const unused = [...names];
      const line = template.replaceAll('MARK', () => unused.shift() ?? 'true');
      // The markers hold the pipe open, so background ones are waited for too.
      const { stdout } = spawnSync('bash', ['-c', 'exec bash -c "$1" 9>&1 >/dev/null 2>&1', 'bash', line], {
        cwd: machine.project,
        env,
        input: '',
        encoding: 'utf8',
      });
      const ran = stdout.split('\n').filter(Boolean);
      const { parts } = analyse(line, machine.project, machine);
      const found = parts.flatMap((part) => (part.kind === 'program' ? part.name : []));

      if (!parts.some(({ kind }) => kind === 'hidden')) {
        expect(ran.filter((name) => !found.includes(name))).toEqual([]);
        followed += ran.length > 0 ? 1 : 0;
      }
    }),
    { seed: 3, numRuns: RUNS },
  );

  // On macOS more lines are opaque, and those with `|&` do not run.
  expect(followed).toBeGreaterThan(RUNS * (IS_MACOS ? 0.5 : 0.75));
});
