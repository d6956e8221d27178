/** The real rules, on any system, with `path.win32` and a disk in memory. */
import { describe, expect, test, vi } from 'vitest';
import type { PermissionState } from '../../src/permissions/policy.ts';
import { analyse } from '../../src/permissions/shell/analysis/analyse.ts';
import { copyEnvironment } from '../../src/platform/environment.ts';
import { displayPath, isWithin, resolvePath } from '../../src/platform/paths.ts';
import { launchOf } from '../../src/platform/windows/launch.ts';
import { shellLaunch, windowsShell } from '../../src/platform/windows/shell.ts';
import { targetOf } from '../../src/tools/target.ts';
import { entryMatcher } from '../../src/workspace/bounds/protected-paths.ts';
import { nameOf } from '../../src/workspace/checkpoints/names.ts';
import { createJudge } from '../permissions/judge.ts';
import { HOME, lookedAt, PROJECT } from './disk.ts';

vi.mock('node:path', async (original) => (await original<typeof import('node:path')>()).win32);
vi.mock('node:fs', async (original) => (await import('./disk.ts')).onWindowsDisk(await original()));

const PLACES = { root: PROJECT, home: HOME };
const SYSTEM = 'C:\\Windows\\System32';
const WITH_GIT = { PATH: `${SYSTEM};D:\\Tools\\Git\\cmd` };
const WITHOUT_GIT = { PATH: SYSTEM, USERPROFILE: HOME };

function judgeWith(env: Record<string, string>, state: Partial<PermissionState> = {}) {
  const places = { project: PROJECT, home: HOME, configDirectory: `${HOME}\\.config\\banana-code`, env };

  return createJudge(places, state, { hasSandbox: false, safe: true });
}

function judgeFile(kind: 'read' | 'write', path: string, state?: Partial<PermissionState>) {
  return judgeWith(WITH_GIT, state)({ kind, path: resolvePath(PLACES, path) });
}

describe('paths', () => {
  test.each([
    ...[
      '.env',
      '.ENV',
      'ENV~1',
      '.env::$DATA',
      '.env:x',
      '.env.',
      '.env . ',
      'src\\..\\.env',
      '~\\project\\.env',
    ],
    ...['c:/users/mina kim/PROJECT/.env', '/c/Users/MINAKI~1/project/.env', `\\\\?\\${PROJECT}\\.env`],
    `${PROJECT}::$INDEX_ALLOCATION\\.env`,
  ])('%s is the protected .env', async (path) => {
    expect(resolvePath(PLACES, path)).toBe(`${PROJECT}\\.env`);
    expect(await judgeFile('read', path)).toMatchObject({ kind: 'ask', personOnly: true });
  });

  test.each([
    ...[
      '~\\SSH~1\\config',
      '..\\.KUBE\\config',
      '.BANANA\\Settings.Local.json',
      'src\\.banana\\settings.local.json',
    ],
    ...['~/.Config/Banana-Code/config.json', '~\\AppData\\Roaming\\GitHub CLI\\hosts.yml'],
  ])('%s is protected, whether or not it exists', async (path) => {
    expect(await judgeFile('read', path)).toMatchObject({ kind: 'ask', personOnly: true });
  });

  test.each(['GIT~1\\config', '.GIT.\\hooks\\x', '.git::$INDEX_ALLOCATION\\config'])(
    'a write to %s is a write to .git',
    async (path) => {
      expect(await judgeFile('write', path, { guard: true })).toMatchObject({ writesControls: true });
    },
  );

  test.each([
    ...[
      'Private Notes',
      'private notes\\',
      '.\\Private Notes\\**',
      'PRIVAT~1\\*.md',
      '*.MD',
      'C:\\',
      'C:\\**\\plan.md',
    ],
    ...[`${PROJECT}\\Private Notes`, '/c/users/mina kim/project/*/plan.md', '~\\project\\Private*'],
  ])('a rule for %s covers the file', async (entry) => {
    const rules = { deny: [`read:${entry}`] };

    expect(await judgeFile('read', 'privat~1/PLAN.md', { yolo: true, rules })).toMatchObject({
      kind: 'deny',
    });
    expect(entryMatcher(PLACES, [entry])(`D:${PROJECT.slice(2)}\\Private Notes\\plan.md`)).toBe(false);
  });

  test('another drive is outside the workspace, even one that is not there', async () => {
    expect(displayPath(PLACES, resolvePath(PLACES, 'q:/a/b'))).toBe('Q:\\a\\b');
    expect(await judgeFile('read', 'Q:\\a')).toMatchObject({ reason: 'This is outside the workspace.' });
    expect(await judgeFile('read', 'SRC\\b.ts')).toMatchObject({ kind: 'allow' });
    expect(isWithin(PROJECT, `${PROJECT}2`)).toBe(false);
  });

  test('names in the workspace are shown and stored with slashes', () => {
    expect(displayPath(PLACES, `${PROJECT}\\src\\b.ts`)).toBe('src/b.ts');
    expect(nameOf(PROJECT, `${PROJECT}\\src\\b.ts`)).toBe('./src/b.ts');
  });

  test.each([
    ['a.txt:hidden', 'stream'],
    ['src\\NUL', 'device'],
    ['a.txt.', 'end in a dot'],
    ['what?.txt', 'no name on Windows'],
    ['\\\\.\\pipe\\x', 'device'],
    ['//files.example/share/a', 'network share'],
    ['\\\\?\\UNC\\files.example\\share\\a', 'network share'],
  ])('a file tool refuses %s', (path, cause) => {
    expect(() => targetOf(judgeWith(WITH_GIT).workspace, path)).toThrow(cause);
  });

  test('a share that a command names is not looked at before anyone has agreed', async () => {
    const line =
      'cd //files.example/a; rm //files.example/b/*; cat //files.example/c/d; x //files.example/e/f';

    for (const env of [WITH_GIT, WITHOUT_GIT]) {
      expect(await judgeWith(env)(line)).toMatchObject({ kind: 'ask' });
    }

    expect(lookedAt.filter((path) => /^[\\/]{2}/.test(path))).toEqual([]);
  });
});

describe('the shell', () => {
  test.each([
    [WITH_GIT, 'D:\\Tools\\Git\\bin\\bash.exe'],
    [{ PATH: '"D:\\Tools\\Git\\mingw64\\bin"' }, 'D:\\Tools\\Git\\bin\\bash.exe'],
    [{ PROGRAMFILES: 'D:\\Tools' }, 'D:\\Tools\\Git\\bin\\bash.exe'],
    [{ PATH: `${SYSTEM};C:\\Program Files\\PowerShell\\7` }, 'C:\\Program Files\\PowerShell\\7\\pwsh.exe'],
    [WITHOUT_GIT, `${SYSTEM}\\WindowsPowerShell\\v1.0\\powershell.exe`],
    [{ SYSTEMROOT: 'E:\\Win' }, 'E:\\Win\\System32\\cmd.exe'],
    [{ ...WITH_GIT, BANANA_SHELL: 'CMD' }, `${SYSTEM}\\cmd.exe`],
    [copyEnvironment({ Path: WITH_GIT.PATH }), 'D:\\Tools\\Git\\bin\\bash.exe'],
  ])("with %j is %s, and never WSL's bash", (env, path) => {
    expect(windowsShell(env)?.path).toBe(path);
  });

  test('that was asked for and is missing is an error', () => {
    expect(() => windowsShell({ ...WITHOUT_GIT, BANANA_SHELL: 'bash' })).toThrow('BANANA_SHELL is "bash"');
  });

  test('cmd is given no line that it would cut, or run elsewhere', () => {
    const cmd = { kind: 'cmd', path: 'cmd.exe' } as const;

    expect(() => shellLaunch(cmd, 'del a', { cwd: '\\\\files.example\\a' })).toThrow('network share');
    expect(() => shellLaunch(cmd, 'a\nb')).toThrow('first line');
    expect(() => shellLaunch(cmd, 'a'.repeat(8001))).toThrow('8000 characters');
  });

  test("a program is never taken from the project, and a batch file's arguments stay text", () => {
    const env = { PATH: '.;;C:\\Program Files\\nodejs' };

    expect(launchOf('git', [], env, PROJECT).program).toBe('<not on PATH>\\git');
    expect(launchOf('npm', ['a" & b', 'c\\', '%OS%'], env).args[1]).toBe(
      '""C:\\Program Files\\nodejs\\npm.cmd" "a"" & b" "c\\\\" "%%cd:~,%OS%%cd:~,%""',
    );
    expect(() => launchOf('npm', ['a\nb'], env)).toThrow('line break');
  });
});

describe('in Git Bash', () => {
  test.each([
    'cat a.txt',
    'cd "/c/Users/Mina Kim/project/src" && cat b.ts',
    "cat 'src\\b.ts'",
    'ls src/*.ts',
  ])('%s is proved to read the workspace', async (line) => {
    expect(await judgeWith(WITH_GIT)(line)).toMatchObject({ kind: 'allow' });
  });

  test.each([
    ...['cat ENV~1', "cat '.env::$DATA'", 'cat /c/Users/MINAKI~1/project/.en*', 'cat ~/project/.en*'],
    ...[
      'cat C:/Users/MINAKI~1/.ssh/config',
      "cat 'src\\..\\.env'",
      'cd /c/Users/MINAKI~1 && cat .aws/config',
    ],
  ])('%s reads a protected file', async (line) => {
    expect(await judgeWith(WITH_GIT)(line)).toMatchObject({ reason: expect.stringContaining('protected') });
  });

  test.each(['cat /etc/profile', 'cat /tmp/*', 'cat D:x'])('%s has no known path', async (line) => {
    expect(await judgeWith(WITH_GIT)(line)).toMatchObject({
      reason: expect.stringContaining('only when it runs'),
    });
  });

  test.each(['GIT.EXE push', "'D:\\Tools\\Git\\cmd\\git.exe' push"])('a deny rule knows %s', async (line) => {
    const judge = judgeWith(WITH_GIT, { yolo: true, rules: { deny: ['git push'] } });

    expect(await judge(line)).toMatchObject({ kind: 'deny' });
  });
});

describe('in PowerShell or cmd', () => {
  test('no line is proved, no prefix covers one, and only the whole line can be granted', async () => {
    const judge = judgeWith(WITHOUT_GIT, { rules: { allow: ['npm test', 'exact:npm run lint'] } });

    await judge.policy.grant([{ kind: 'prefix', prefix: 'npm ci' }], 'session');

    for (const command of ['ls', 'echo a', 'npm test', 'npm ci', 'npm run lint & x']) {
      expect(await judge(command)).toMatchObject({ kind: 'ask', grants: [{ kind: 'command', command }] });
    }

    await judge.policy.grant([{ kind: 'command', command: 'ls', cwd: PROJECT }], 'session');
    expect([(await judge('ls')).kind, (await judge('npm run lint')).kind]).toEqual(['allow', 'allow']);
  });

  test.each([
    ...[
      'type .env',
      'Get-Content -Path .\\.ENV',
      'type %userprofile%\\.ssh\\config',
      'gc "$env:USERPROFILE\\.aws\\config"',
    ],
    ...['gc ~\\.ssh\\config', 'more <.en*', 'echo a>.env.local', 'type ".e"^nv'],
  ])('Guard does not decide on %s', async (line) => {
    expect(await judgeWith(WITHOUT_GIT, { guard: true })(line)).toMatchObject({ personOnly: true });
  });

  test('Guard says once that there is no sandbox, and leaves a deletion to the user', async () => {
    const judge = judgeWith(WITHOUT_GIT, { guard: true });

    expect([(await judge('npm test 2>nul')).kind, (await judge('dir')).kind]).toEqual(['allow', 'allow']);
    expect(judge.notices.filter((text) => text.includes('without a sandbox'))).toHaveLength(1);
    expect(await judge('Remove-Item -Recurse src')).toMatchObject({
      destroys: [{ paths: [`${PROJECT}\\src`] }],
    });
  });

  test('a deny rule refuses what it sees, and has a person look at the rest', async () => {
    const judge = judgeWith(WITHOUT_GIT, { yolo: true, rules: { deny: ['git push'] } });

    expect(await judge('dir & Git.exe push')).toMatchObject({ kind: 'deny' });
    expect(await judge('iex $x')).toMatchObject({ kind: 'ask', personOnly: true });
  });

  test('a check counts only where its exit code is that of the line', () => {
    const checkOf = (line: string) => analyse(line, PROJECT, { home: HOME, env: WITHOUT_GIT }).check;

    expect(['cd src && npm test 2>&1', 'npm test; echo', 'npm test | more'].map(checkOf)).toEqual([
      'direct',
      'masked',
      'masked',
    ]);
  });
});
