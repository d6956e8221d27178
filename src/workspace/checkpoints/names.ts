/** File names are bytes, which need not be UTF-8. */
import { relativeName } from '../../platform/paths.ts';

/**
 * A path in the workspace, one character for each byte, such as `./src/a.ts`. The leading dot keeps it from
 * being taken for an option, a pathspec's magic or a property of `Object`.
 */
export type Name = string;

export const ROOT: Name = '.';

export function nameFromGit(path: string): Name {
  return `./${path.replace(/\/$/, '')}`;
}

/** A path outside `root` gets a name that `isAbove`. */
export function nameOf(root: string, path: string): Name {
  const inside = relativeName(root, path);

  return inside === '' ? ROOT : `./${Buffer.from(inside).toString('latin1')}`;
}

/** For a path in the repository that holds the workspace, but outside the workspace: `./../lib/a.ts`. */
export function isAbove(name: Name): boolean {
  return isWithin('./..', name);
}

export function locate(root: string, name: Name): Buffer {
  return Buffer.concat([Buffer.from(root), Buffer.from(name.slice(1), 'latin1')]);
}

/** The path as people and models read it. */
export function readable(name: Name): string {
  return name === ROOT ? ROOT : Buffer.from(name.slice(2), 'latin1').toString();
}

export function parentOf(name: Name): Name {
  return name.slice(0, name.lastIndexOf('/'));
}

export function lastPartOf(name: Name): string {
  return name.slice(name.lastIndexOf('/') + 1);
}

/** From the top down, without the root and `name` itself. */
export function ancestorsOf(name: Name): Name[] {
  const parent = parentOf(name);

  return parent.length > ROOT.length ? [...ancestorsOf(parent), parent] : [];
}

export function isWithin(directory: Name, name: Name): boolean {
  return name.startsWith(directory) && (name.length === directory.length || name[directory.length] === '/');
}

export function isIgnoreFile(name: Name): boolean {
  return name.endsWith('/.gitignore');
}

/** For git's `-z` input. */
export function joinFields(fields: readonly string[]): Buffer {
  return Buffer.from(fields.map((field) => `${field}\0`).join(''), 'latin1');
}

/** For git's `-z` output. */
export function splitFields(output: Buffer): string[] {
  return output.toString('latin1').split('\0').slice(0, -1);
}
