/** A Windows disk in memory, to stand in for the calls of `node:fs` that only look. */
import type * as fs from 'node:fs';

export const HOME = 'C:\\Users\\Mina Kim';
export const PROJECT = `${HOME}\\project`;

const FILES = [
  ...['.env', 'a.txt', 'src\\b.ts', 'Private Notes\\plan.md', '.git\\config'].map(
    (name) => `${PROJECT}\\${name}`,
  ),
  ...['.ssh\\config', '.aws\\config', 'notes.txt'].map((name) => `${HOME}\\${name}`),
  ...['cmd\\git.exe', 'bin\\bash.exe', 'mingw64\\bin\\git.exe'].map((name) => `D:\\Tools\\Git\\${name}`),
  ...['bash.exe', 'WindowsPowerShell\\v1.0\\powershell.exe'].map((name) => `C:\\Windows\\System32\\${name}`),
  ...['npm', 'npm.cmd', 'node.exe'].map((name) => `C:\\Program Files\\nodejs\\${name}`),
  'C:\\Program Files\\PowerShell\\7\\pwsh.exe',
  `${PROJECT}\\git.exe`,
];

const SHORT_NAMES: Record<string, string> = {
  'minaki~1': 'mina kim',
  'env~1': '.env',
  'git~1': '.git',
  'ssh~1': '.ssh',
  'privat~1': 'private notes',
};

/** Every path that was looked at. */
export const lookedAt: string[] = [];

function find(path: string) {
  const wanted = path
    .toLowerCase()
    .split(/[\\/]+/)
    .filter(Boolean)
    .map((name) => SHORT_NAMES[name] ?? name)
    .join('\\');

  lookedAt.push(path);

  const below = FILES.filter((file) => `${file.toLowerCase()}\\`.startsWith(`${wanted}\\`));
  const real = below[0]?.slice(0, wanted.length);

  if (!real) {
    throw Object.assign(new Error(`ENOENT: ${path}`), { code: 'ENOENT' });
  }

  return { real, names: below.flatMap((file) => file.slice(wanted.length).split('\\')[1] ?? []) };
}

function statSync(path: string) {
  const isFile = find(path).names.length === 0;

  return { isFile: () => isFile, isDirectory: () => !isFile };
}

export function onWindowsDisk(real: typeof fs) {
  return {
    ...real,
    statSync,
    lstatSync: statSync,
    readdirSync: (path: string) => [...new Set(find(path).names)],
    realpathSync: { native: (path: string) => find(path).real.replace(/:$/, ':\\') },
  };
}
