/** Installers write absolute paths into launchers and editable installs. In a copy they must name the copy. */
import { lstatSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathsIn } from '../../platform/paths.ts';
import { MEGABYTE } from '../checkpoints/limits.ts';

const EDITABLE_INSTALL = /\.(pth|egg-link)$|^(__editable__|_editable_).*\.py$/;
const PYTHON_LAUNCHER = /^#!(\/.*\/python[\d.]*)$/m;

/** An old path and the new one. The first that matches counts. */
type Move = [from: string, to: string];

/** The kernel ends an interpreter's path at a space, so the script starts as shell, which Python skips as a string. */
function withSafeLauncher(script: string): string {
  return script.replace(PYTHON_LAUNCHER, (line, python: string, offset: number) =>
    offset === 0 ? `#!/bin/sh\n'''exec' "${python.replace(/["$`\\]/g, '\\$&')}" "$0" "$@"\n' '''` : line,
  );
}

function relocateFile(path: string, moves: readonly Move[]): void {
  const status = lstatSync(path);
  const text = status.isFile() && status.size <= MEGABYTE ? readFileSync(path, 'latin1') : '';
  const asBytes = (each: string): string => Buffer.from(each).toString('latin1');
  const targets = new Map(moves.map(([from, to]) => [asBytes(from), asBytes(to)]));
  const olds = [...targets.keys()].map((from) => from.replace(/[^\w/]/g, '\\$&')).join('|');
  const moved = text.replace(
    new RegExp(`(?<![\\w./])(?:${olds})(?![\\w.-])`, 'g'),
    (old) => targets.get(old) ?? old,
  );

  if (moved !== text && !text.includes('\0')) {
    writeFileSync(path, withSafeLauncher(moved), 'latin1');
  }
}

/** `folder` is a copied `node_modules` or Python environment. */
export function relocateDependencies(folder: string, moves: readonly Move[]): void {
  const ofPython = pathsIn(join(folder, 'lib')).map((version) => join(version, 'site-packages'));
  const editable = ofPython.flatMap(pathsIn).filter((path) => EDITABLE_INSTALL.test(basename(path)));

  for (const path of [...pathsIn(join(folder, '.bin')), ...pathsIn(join(folder, 'bin')), ...editable]) {
    relocateFile(path, moves);
  }
}
