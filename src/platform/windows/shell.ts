/** Which shell runs commands on Windows, and how a command is handed to it. */
import { win32 } from 'node:path';
import { BananaError } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { type Launch, programsOnPath, runnableAt, systemProgram } from './launch.ts';
import { IS_WINDOWS, programName } from './names.ts';

const KINDS = ['bash', 'pwsh', 'powershell', 'cmd'] as const;

/** cmd takes 8,191 characters on a line, ours included. */
const MAX_CMD_CHARACTERS = 8000;

export interface WindowsShell {
  /** `pwsh` is PowerShell 7, and `powershell` the 5.1 that comes with Windows. */
  kind: (typeof KINDS)[number];
  path: string;
}

/** Each shell reads its arguments by rules of its own, so the command goes in this variable, where it stays as it is. */
const COMMAND = 'BANANA_COMMAND';

const BASH_SCRIPT = `banana_command=$${COMMAND}; unset ${COMMAND}; eval "$banana_command"`;

/** Left to itself, PowerShell writes in the console's code page, and exits with 1 whatever code a program failed with. */
const POWERSHELL_SCRIPT = [
  "$ProgressPreference = 'SilentlyContinue'",
  'try { $OutputEncoding = [Console]::OutputEncoding = New-Object Text.UTF8Encoding $false } catch {}',
  `$banana_command = $env:${COMMAND} + [char]10 + [char]10 + '$banana_passed = $?'`,
  `$env:${COMMAND} = $null`,
  '$banana_passed = $true',
  'try { Invoke-Expression $banana_command } catch { $banana_passed = $false; [Console]::Error.WriteLine($_) }',
  'if (-not $banana_passed) { $Host.SetShouldExit($(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 })) }',
].join('; ');

const found = new WeakMap<Environment, WindowsShell>();

/** It is found by way of git, since the `bash` on `PATH` is usually WSL's, which sees another disk. */
function gitBash(env: Environment): string | undefined {
  const besideGit = programsOnPath('git', env).flatMap((git) => [`${git}\\..\\..`, `${git}\\..\\..\\..`]);
  const usual = [env.PROGRAMFILES, env.LOCALAPPDATA && `${env.LOCALAPPDATA}\\Programs`].flatMap((folder) =>
    folder ? `${folder}\\Git` : [],
  );

  return [...besideGit, ...usual]
    .filter((top) => runnableAt(win32.join(top, 'cmd\\git.exe')))
    .map((top) => runnableAt(win32.join(top, 'bin\\bash.exe')))
    .find(Boolean);
}

const FINDERS: Record<WindowsShell['kind'], (env: Environment) => string | undefined> = {
  bash: gitBash,
  pwsh: (env) => programsOnPath('pwsh.exe', env)[0],
  powershell: (env) => runnableAt(systemProgram(env, 'WindowsPowerShell\\v1.0\\powershell.exe')),
  cmd: (env) => systemProgram(env, 'cmd.exe'),
};

function findShell(env: Environment): WindowsShell {
  const chosen = env.BANANA_SHELL?.trim() ?? '';

  for (const kind of KINDS.filter((each) => !chosen || each === programName(chosen))) {
    const path = win32.isAbsolute(chosen) ? runnableAt(chosen) : FINDERS[kind](env);

    if (path) {
      return { kind, path };
    }
  }

  throw new BananaError(
    'config',
    `BANANA_SHELL is "${chosen}", which is no shell here. Unset it, or give the name or whole path of one that is installed: ${KINDS.join(', ')}.`,
  );
}

/** Undefined on other systems. */
export function windowsShell(env: Environment): WindowsShell | undefined {
  if (IS_WINDOWS && !found.has(env)) {
    found.set(env, findShell(env));
  }

  return found.get(env);
}

/** Whether commands are in the one syntax that we can analyse and add to. */
export function speaksBash(env: Environment): boolean {
  return (windowsShell(env)?.kind ?? 'bash') === 'bash';
}

/** Shell code for the value of a variable, as one word. */
export function variableIn(env: Environment, name: string): string {
  const forms = { bash: `"$${name}"`, pwsh: `$env:${name}`, powershell: `$env:${name}`, cmd: `"%${name}%"` };

  return forms[windowsShell(env)?.kind ?? 'bash'];
}

function checkForCmd(command: string, cwd = ''): void {
  if (cwd.startsWith('\\\\')) {
    throw new Error(
      'Not run: on a network share, cmd would work in the Windows folder instead. Use Git Bash or PowerShell.',
    );
  }

  if (/[\r\n]/.test(command)) {
    throw new Error(
      'Not run: cmd would drop all but the first line. Use &&, or write a .cmd file and run that.',
    );
  }

  if (command.length > MAX_CMD_CHARACTERS) {
    throw new Error(`Not run: cmd takes ${MAX_CMD_CHARACTERS} characters. Write a .cmd file and run that.`);
  }
}

export interface ShellUse {
  cwd?: string;
  /** Errors go to the standard output, in their order, where the shell can do that. */
  mergesOutput?: boolean;
  hasTerminal?: boolean;
}

export function shellLaunch(
  { kind, path: program }: WindowsShell,
  command: string,
  { cwd, mergesOutput, hasTerminal }: ShellUse = {},
): Launch & { env: Environment } {
  const env = { [COMMAND]: command.trim() };

  if (kind === 'bash') {
    return { program, env, args: ['-c', (mergesOutput ? 'exec 2>&1; ' : '') + BASH_SCRIPT] };
  }

  if (kind === 'cmd') {
    checkForCmd(command.trim(), cwd);

    // cmd reads the code page as it starts, so a second one runs the command. `!` expands after the line is parsed.
    const line = `"${win32.dirname(program)}\\chcp.com" 65001 >nul & "${program}" /d /v:off /s /c "!${COMMAND}!"`;

    return {
      program,
      env,
      args: [`/d /v:on /s /c "${line}${mergesOutput ? ' 2>&1' : ''}"`],
      isVerbatim: true,
    };
  }

  // Under the default policy of 5.1 no script runs, not even npm's own.
  const flags = ['-NoLogo', '-NoProfile', '-ExecutionPolicy', 'RemoteSigned'];

  return {
    program,
    env,
    args: [...flags, ...(hasTerminal ? [] : ['-NonInteractive']), '-Command', POWERSHELL_SCRIPT],
  };
}
