import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { systemCodeOf } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';
import { tryOr } from './fallback.ts';
import { runnableAt } from './windows/launch.ts';
import { fileBehind, IS_WINDOWS, isOnOtherShare, withPlainRoot, withSlashes } from './windows/names.ts';

const MAX_DANGLING_LINKS = 40;

export interface Places {
  readonly root: string;
  readonly home: string;
}

export function expandHome(path: string, home: string): string {
  return path === '~' || withSlashes(path).startsWith('~/') ? home + path.slice(1) : path;
}

/** The folders of `PATH` but for the relative ones, which would find a program in the project. */
export function searchFolders({ PATH = '' }: Environment): string[] {
  return PATH.split(delimiter).filter(isAbsolute);
}

export function findProgram(name: string, folders: readonly string[]): string | undefined {
  return folders.map((folder) => programAt(join(folder, name))).find(Boolean);
}

/** The program that a path names, if there is one. On Windows it has an extension more. */
export function programAt(path: string): string | undefined {
  return IS_WINDOWS ? runnableAt(path) : [path].find(existsSync);
}

/** With `~` resolved, and without a look at the disk. */
export function absolutePath({ root, home }: Places, path: string): string {
  return resolve(root, expandHome(withPlainRoot(path), home));
}

/** The way from a directory to a path, with `/` between its parts on every system. */
export function relativeName(directory: string, path: string): string {
  return withSlashes(relative(directory, path));
}

function isOutOfReach({ root, home }: Places, path: string): boolean {
  return IS_WINDOWS && isOnOtherShare(path, [root, home]);
}

/**
 * The absolute path that `path` stands for, with `~` and symlinks resolved. It need not exist yet. On Windows a short
 * name becomes the long one, and a stream its file.
 */
export function resolvePath(places: Places, path: string): string {
  const written = IS_WINDOWS ? fileBehind(absolutePath(places, path)) : absolutePath(places, path);

  return isOutOfReach(places, written) ? written : realPathOf(written, MAX_DANGLING_LINKS);
}

/** A name or path without the differences that nobody can see or type: composition, kinds of space and of apostrophe. */
export function normalisedName(name: string): string {
  return name
    .normalize()
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u2018\u2019]/g, "'");
}

/**
 * The absolute path as the disk spells it, with no symlink followed. A part that is absent as written becomes
 * the one entry that equals it once normalised. Throws if several do.
 */
export function spelledAsOnDisk(places: Places, path: string): string {
  const written = absolutePath(places, path);

  if (isOutOfReach(places, written) || isPresent(written)) {
    return written;
  }

  const { root: top } = parse(written);

  return written.slice(top.length).split(sep).reduce(entryIn, top);
}

function entryIn(directory: string, name: string): string {
  const path = join(directory, name);

  // A name of plain letters has no other spelling, which spares listing the directory.
  if (/^[!-&(-~]*$/.test(name) || isPresent(path)) {
    return path;
  }

  const wanted = normalisedName(name);
  const matches = namesIn(directory).filter((entry) => normalisedName(entry) === wanted);

  if (matches.length > 1) {
    throw new Error(
      `Several names in ${directory} look like ${name}: ${matches.sort().map(withEscapes).join(', ')}. Give one exactly.`,
    );
  }

  return join(directory, matches[0] ?? name);
}

function withEscapes(name: string): string {
  return JSON.stringify(name).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Relative to the workspace for what is inside it, and absolute for the rest. */
export function displayPath({ root }: Places, path: string): string {
  const inside = relativeName(root, path);

  return inside.split('/')[0] === '..' || isAbsolute(inside) ? path : inside || '.';
}

/** Whether a system call failed because nothing is at the path. */
export function isMissing(error: unknown): boolean {
  const code = systemCodeOf(error);

  return code === 'ENOENT' || code === 'ENOTDIR';
}

function realPathOf(path: string, linksLeft: number): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (systemCodeOf(error) === 'ELOOP' || linksLeft === 0) {
      throw new Error(`${path} is a loop of symbolic links. Look at it with ls -l, or use another path.`);
    }

    if (!isMissing(error)) {
      throw error;
    }
  }

  // A drive that is not there.
  if (dirname(path) === path) {
    return path;
  }

  const parent = realPathOf(dirname(path), linksLeft);
  const candidate = join(parent, basename(path));
  const target = tryOr(() => readlinkSync(candidate), undefined);

  return target === undefined ? candidate : realPathOf(resolve(parent, target), linksLeft - 1);
}

/** Follows a symlink. */
export function isDirectory(path: string): boolean {
  return tryOr(() => statSync(path).isDirectory(), false);
}

/** Follows a symlink. */
export function isFile(path: string): boolean {
  return tryOr(() => statSync(path).isFile(), false);
}

/** Empty for what is no directory, or cannot be listed. */
export function namesIn(directory: string): string[] {
  return tryOr(() => readdirSync(directory), []);
}

/** Empty for what is no directory. Unlike `namesIn`, it throws for one that cannot be listed. */
export function pathsIn(directory: string): string[] {
  return isDirectory(directory) ? readdirSync(directory).map((name) => join(directory, name)) : [];
}

/** Unlike `existsSync`, true for a symlink that leads nowhere. */
export function isPresent(path: string): boolean {
  return tryOr(() => lstatSync(path, { throwIfNoEntry: false }) !== undefined, false);
}

/** The directories above an absolute path, nearest first. */
export function ancestorsOf(path: string): string[] {
  const parent = dirname(path);

  return parent === path ? [] : [parent, ...ancestorsOf(parent)];
}

/** The nearest directory at or above `directory` that holds a `.git`. */
export function repositoryTopOf(directory: string): string | undefined {
  return [directory, ...ancestorsOf(directory)].find((each) => existsSync(join(each, '.git')));
}

function comparable(windowsPath: string): string {
  return windowsPath.replaceAll('/', sep).toLowerCase();
}

export function isWithin(directory: string, path: string): boolean {
  const [outer, inner] = IS_WINDOWS ? [comparable(directory), comparable(path)] : [directory, path];

  return inner === outer || inner.startsWith(outer.endsWith(sep) ? outer : outer + sep);
}
