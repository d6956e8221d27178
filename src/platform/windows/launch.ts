/** Finds a program as Windows would, but never in the current directory, and says how to start it. */
import { lstatSync } from 'node:fs';
import { win32 } from 'node:path';
import type { Environment } from '../../protocol/host.ts';

const EXTENSIONS = ['.com', '.exe', '.bat', '.cmd'];

/** No folder can have this name, so the start fails as that of any missing program does. */
const NOWHERE = '<not on PATH>';

/** Names of variables have no letter case on Windows. Those that we read are looked up in capitals. */
const READ_BY_US =
  /^(path|systemroot|programfiles|localappdata|userprofile|temp|(banana|banya)_.*|.*_api_key)$/i;

export interface Launch {
  program: string;
  args: string[];
  /** The arguments are quoted already, by cmd's rules. */
  isVerbatim?: boolean;
}

export function withUsualNames(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [READ_BY_US.test(name) ? name.toUpperCase() : name, value]),
  );
}

/** It follows no link, since the one by which a program of the Store is started cannot be followed. */
function isFile(path: string): boolean {
  try {
    return !lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function systemProgram(env: Environment, path: string): string {
  return win32.join(env.SYSTEMROOT ?? 'C:\\Windows', 'System32', path);
}

/** The file that runs for `path`. Beside `npm.cmd` lies an `npm` for bash, which Windows cannot start. */
export function runnableAt(path: string): string | undefined {
  const hasExtension = EXTENSIONS.includes(win32.extname(path).toLowerCase());

  return (hasExtension ? [path] : EXTENSIONS.map((extension) => path + extension)).find(isFile);
}

export function programsOnPath(name: string, { PATH = '' }: Environment): string[] {
  return PATH.replaceAll('"', '')
    .split(';')
    .filter(win32.isAbsolute)
    .flatMap((folder) => runnableAt(win32.join(folder, name)) ?? []);
}

/** Only `%` is still special between quotes. An empty slice of a variable after it keeps it from opening a name. */
function forBatchFile(word: string): string {
  if (/[\r\n]/.test(word)) {
    throw new Error('A .cmd or .bat file cannot be given an argument with a line break.');
  }

  const quoted = word.replace(/\\+|"/g, (found, at: number) =>
    found === '"' || /^"?$/.test(word.charAt(at + found.length)) ? found + found : found,
  );

  return `"${quoted.replaceAll('%', '%%cd:~,%')}"`;
}

/** A batch file, which is what npm makes of every command, can only be run by cmd. */
export function launchOf(name: string, args: readonly string[], env: Environment, cwd = ''): Launch {
  const isPath = /[\\/]/.test(name);
  const found = isPath ? runnableAt(win32.resolve(cwd, name)) : programsOnPath(name, env)[0];

  if (!found || !/\.(bat|cmd)$/i.test(found)) {
    return { program: found ?? (isPath ? name : `${NOWHERE}\\${name}`), args: [...args] };
  }

  return {
    program: systemProgram(env, 'cmd.exe'),
    args: ['/d /e:on /v:off /s /c', `"${[found, ...args].map(forBatchFile).join(' ')}"`],
    isVerbatim: true,
  };
}
