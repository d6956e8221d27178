/** Finds the files that a command's words stand for, as bash would with its default options. */

import { readdirSync } from 'node:fs';
import { isAbsolute, normalize, parse } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { isPresent, resolvePath } from '../../platform/paths.ts';
import { IS_WINDOWS, isOnOtherShare, withPlainRoot, withSlashes } from '../../platform/windows/names.ts';
import { globSource } from '../../workspace/bounds/protected-paths.ts';

const MAX_MATCHES = 2000;
const MAX_STARS_IN_A_NAME = 4;
const MAX_PATH_CHARACTERS = 4096;

const WILDCARD = /^(?:\\.|[^\\*?[])*[*?[]/s;

export function unescapeGlob(pattern: string): string {
  return pattern.replace(/\\(.)/gs, '$1');
}

export function hasWildcard(pattern: string): boolean {
  return WILDCARD.test(pattern);
}

/**
 * A word as a path that Node can use. Undefined on Windows for what only Git Bash can place, such as `/tmp`, and for
 * a share that `cwd` is not on.
 */
export function diskPath(cwd: string | undefined, word: string): string | undefined {
  const path = withPlainRoot(word);
  const isUnknown =
    IS_WINDOWS &&
    (/^(?:[\\/](?![\\/]).*|[a-z]:(?![\\/]).*)$/is.test(path) ||
      isOnOtherShare(normalize(path), cwd ? [cwd] : []));

  return isUnknown ? undefined : withSlashes(path);
}

/** Where `word` leads. As in the kernel, `..` after a symlink leaves the link's target. */
export function realPathFrom(cwd: string | undefined, word: string): string | undefined {
  const name = diskPath(cwd, word);
  const top = parse(name ?? '').root;
  const start = top ? normalize(top) : cwd;

  if (name === undefined || start === undefined || name.length > MAX_PATH_CHARACTERS) {
    return undefined;
  }

  const pieces = ['.', ...name.slice(top.length).split(/(?<=^|\/)(?=\.\.(?:\/|$))/)];
  const follow = (root: string, piece: string): string => resolvePath({ root, home: root }, `./${piece}`);

  return tryOr(() => pieces.reduce(follow, start), undefined);
}

function namesMatching(directory: string | undefined, segment: string): string[] {
  if (directory === undefined) {
    throw new Error('The folder is not known.');
  }

  const matcher = new RegExp(`^${globSource(segment)}$`, 'su');

  // Before version 5.2, bash lets `.*` match `..`.
  const names = tryOr(() => ['..', ...readdirSync(directory).sort()], []);

  return names.filter((name) => matcher.test(name) && (segment.startsWith('.') || !name.startsWith('.')));
}

/** The matches, or the pattern itself when there are none. Undefined when they cannot be listed. */
export function expandGlob(pattern: string, cwd: string | undefined): string[] | undefined {
  const segments = pattern.split('/');
  const base = isAbsolute(pattern) ? '' : `${cwd}/`;
  let matches = [''];

  if ((base && !cwd) || segments.some((segment) => segment.split('*').length > MAX_STARS_IN_A_NAME + 1)) {
    return undefined;
  }

  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? '/' : '';

    try {
      matches = matches.flatMap((match) =>
        (hasWildcard(segment)
          ? namesMatching(diskPath(cwd, base + match), segment)
          : [unescapeGlob(segment)]
        ).map((name) => match + name + slash),
      );
    } catch {
      return undefined;
    }

    if (matches.length > MAX_MATCHES) {
      return undefined;
    }
  }

  const found = matches.filter((match) => isPresent(diskPath(cwd, base + match) ?? ''));

  return found.length > 0 ? found : [unescapeGlob(pattern)];
}
