/** The many ways in which Windows lets one file be named. Nothing here touches the disk. */
import { sep, win32 } from 'node:path';

/** Taken from `node:path`, so that a test on any system can put `path.win32` in its place. */
export const IS_WINDOWS = sep === '\\';

const LONG_PREFIX = /^[\\/](?:[\\/][?.]|\?\?)[\\/](?:(?=[a-z]:)|(UNC)[\\/])/i;
const GIT_BASH_DRIVE = /^\/([a-z])(?:\/|$)/i;
const DEVICE = /^(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]|conin\$|conout\$)$/i;

/** With `/` between the parts, as git, globs and models write a path. Elsewhere a backslash is part of a name. */
export function withSlashes(path: string): string {
  return IS_WINDOWS ? path.replaceAll('\\', '/') : path;
}

/** `\\?\C:\a` and Git Bash's `/c/a` both begin at `C:`. */
export function withPlainRoot(path: string): string {
  return IS_WINDOWS
    ? path
        .replace(LONG_PREFIX, (_, share) => (share ? '\\\\' : ''))
        .replace(GIT_BASH_DRIVE, (_, drive: string) => `${drive.toUpperCase()}:/`)
    : path;
}

function namesOf(path: string): [root: string, names: string[]] {
  const { root } = win32.parse(path);

  return [root, path.slice(root.length).split('\\')];
}

/** The file that a resolved path opens: `.env::$DATA`, `.env:x` and `.env. ` all belong to `.env`. */
export function fileBehind(path: string): string {
  const [root, names] = namesOf(path);

  return win32.join(
    root.replace(/^[a-z]:/, (drive) => drive.toUpperCase()),
    ...names.map((name) => name.replace(/:.*/s, '').replace(/(?<![. ])[. ]+$/, '')),
  );
}

/**
 * Whether a resolved path is a device, or lies on a share that none of `known` is on. To look at a share sends the
 * user's sign-in to its host, and `\\localhost\C$` is a second name for every protected file.
 */
export function isOnOtherShare(path: string, known: readonly string[]): boolean {
  const shareOf = (each: string): string => win32.parse(each).root.toLowerCase().replace(/\\$/, '');

  return path.startsWith('\\\\') && !known.some((each) => shareOf(each) === shareOf(path));
}

/** Why a resolved path names no ordinary file. It completes a sentence whose subject is the path. */
export function whyNoFile(path: string, known: readonly string[]): string | undefined {
  const [, names] = namesOf(path);

  if (isOnOtherShare(path, known)) {
    return "is a device, or on a network share other than the workspace's. Use a path with a drive letter";
  }

  if (names.some((name) => name.includes(':'))) {
    return 'has a colon, which on Windows names a hidden stream of a file. Give the name of the file alone';
  }

  if (names.some((name) => DEVICE.test(name))) {
    return 'is the name of a device on Windows. Choose another';
  }

  return names.some((name) => /[<>"|?*]|[. ]$/.test(name))
    ? 'is no name on Windows, where none may hold < > " | ? * or end in a dot or a space'
    : undefined;
}

/** What rules know a program by: `C:\Git\GIT.EXE` is `git`. */
export function programName(path: string): string {
  return win32
    .basename(path)
    .toLowerCase()
    .replace(/\.(exe|com|cmd|bat|ps1)$/, '');
}
