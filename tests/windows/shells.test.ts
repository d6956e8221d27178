/** What each shell of Windows is handed, tried on whichever of them this machine has. */
import { describe, expect, test } from 'vitest';
import { copyEnvironment } from '../../src/platform/environment.ts';
import { findProgram, searchFolders } from '../../src/platform/paths.ts';
import { runProgram } from '../../src/platform/programs.ts';
import { shellLaunch, type WindowsShell, windowsShell } from '../../src/platform/windows/shell.ts';
import { createMachine } from '../support/machine.ts';

const ENV = copyEnvironment(process.env);

function pathOf(kind: WindowsShell['kind']) {
  if (process.platform !== 'win32') {
    return findProgram(kind, searchFolders(ENV));
  }

  try {
    // A run that names its shell, as under Wine, can use no other.
    return windowsShell({ BANANA_SHELL: kind, ...ENV })?.kind === kind
      ? windowsShell({ BANANA_SHELL: kind, ...ENV })?.path
      : undefined;
  } catch {
    return undefined;
  }
}

for (const kind of ['bash', 'pwsh', 'powershell'] as const) {
  const path = pathOf(kind) ?? '';

  async function run(command: string) {
    const machine = createMachine({ 'exit.cjs': 'process.exitCode = Number(process.argv[2])' });
    const { program, args, env } = shellLaunch({ kind, path }, command);
    const { code, stdout, stderr } = await runProgram(program, args, {
      cwd: machine.project,
      env: { ...machine.env, ...env, POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' },
    });

    return { code, text: `${stdout}${stderr}`.replaceAll('\r', '').trim() };
  }

  describe.runIf(path)(kind, () => {
    test('gets quotes, backslashes, lines and Hangul as they were written', async () => {
      expect(await run(`echo 'a "b" \\\\c *'\necho '한글' # note`)).toEqual({
        code: 0,
        text: 'a "b" \\\\c *\n한글',
      });
    });

    test.each([
      ['node exit.cjs 3', 3],
      ['node exit.cjs 3; node exit.cjs 0', 0],
      ['exit 4', 4],
    ])('ends `%s` with %i', async (command, code) => {
      expect(await run(command)).toEqual({ code, text: '' });
    });

    test.each(['no-such-program', 'cat missing.txt', 'echo "open'])(
      'fails, and says why, for `%s`',
      async (command) => {
        expect(await run(command)).toEqual({
          code: expect.toSatisfy((code) => code > 0),
          text: expect.stringMatching(/\w/),
        });
      },
    );

    test('prints a listing that comes before a failure', async () => {
      const list = kind === 'bash' ? 'ls' : 'Get-ChildItem | Select-Object Name';

      expect(await run(`${list}; node exit.cjs 2`)).toEqual({
        code: 2,
        text: expect.stringContaining('exit.cjs'),
      });
    });
  });
}
