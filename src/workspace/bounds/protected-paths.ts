/** The files that hold secrets. Tools, commands and the sandbox all work from this one list. */

import { basename, dirname, isAbsolute, join, posix } from 'node:path';
import { foldedPath, isMacOS } from '../../platform/macos.ts';
import { isWithin, normalisedName, type Places, resolvePath, spelledAsOnDisk } from '../../platform/paths.ts';
import { IS_WINDOWS, withPlainRoot, withSlashes } from '../../platform/windows/names.ts';

/** Globs for the name of a file, in any directory and any letter case. */
const SECRET_NAMES = [
  ...['.env', '.env.*', '*.env', '.envrc', '.dev.vars', '.netrc', '.pgpass', '.pypirc', '.git-credentials'],
  ...['id_rsa*', 'id_dsa*', 'id_ecdsa*', 'id_ed25519*', '*.pem', '*.key', '*.p12', '*.pfx', '*.ppk'],
];

/** Templates and the public halves of keys. Package managers need their bundles of certificates. */
const PUBLIC_NAMES = [
  ...['*.example', '*.sample', '*.template', '*.dist', 'example.env', 'sample.env', '*.pub'],
  ...['cacert.pem', 'cert.pem', 'ca.pem', 'ca-bundle.pem', 'chain.pem', 'fullchain.pem', 'public.pem'],
];

const SECRETS_ON_WINDOWS = [
  ...['_netrc', 'AppData/Local/Microsoft/Credentials'],
  ...[
    'gcloud',
    'gnupg',
    'GitHub CLI/hosts.yml',
    'postgresql/pgpass.conf',
    'Microsoft/Credentials',
    'Microsoft/Protect',
  ].map((name) => `AppData/Roaming/${name}`),
];

const SECRETS_AT_HOME = [
  ...['.ssh', '.gnupg', '.password-store', '.netrc', '.git-credentials', '.config/git/credentials'],
  ...['.aws', '.azure', '.config/gcloud', '.kube', '.vault-token', '.terraform.d/credentials.tfrc.json'],
  ...['.npmrc', '.pypirc', '.docker/config.json', '.gem/credentials', '.config/gh/hosts.yml'],
  ...['.cargo/credentials', '.cargo/credentials.toml', '.m2/settings.xml', '.cache/huggingface/token'],
  ...['.config/banya', '.codex', '.claude/.credentials.json', '.claude.json', '.gemini/oauth_creds.json'],
  ...(IS_WINDOWS ? SECRETS_ON_WINDOWS : []),
  ...(isMacOS() ? ['Library/Keychains', 'Library/Cookies'] : []),
];

/** Checked for being symlinks, because the file that one leads to may have any name. */
const USUAL_ENV_FILES = ['.env', '.env.local', '.env.development', '.env.production'];

/** Those of any folder, since a start there would apply them. */
const PROJECT_SETTINGS = /\/\.banana\/settings\.local\.json$/i;

const WILDCARD = /[*?[{]/;
const GLOB_TOKEN = /\*\*\/|\*+|\[[!^]?[^\]]+\]|\{[^{}]*\}|\\?./gs;

export interface ProtectedPathOptions extends Places {
  configDirectory: string;
  /** `permissions.protectedPaths`: names, or paths from the workspace, `~` or `/`. Each may be a glob. */
  extra: readonly string[];
  /** More folders of the user's skills, whose files the model may read. */
  skillFolders?: readonly string[];
}

export interface ProtectedPaths {
  /** `realPath` is absolute, with symlinks resolved. */
  covers(realPath: string): boolean;
  /** Real paths, each protected with all that is below it. They need not exist. */
  readonly paths: readonly string[];
  /** Directories below `paths` that are not protected. */
  readonly exceptPaths: readonly string[];
  /** The user's globs, made absolute. Each protects what it matches and all below that, with no exception. */
  readonly globs: readonly string[];
}

/** The source of a regular expression for a glob with `*`, `**`, `?`, `[a-z]` and `{a,b}`. */
export function globSource(glob: string): string {
  return glob.replace(GLOB_TOKEN, (token) => {
    if (token.startsWith('*')) {
      return token === '*' ? '[^/]*' : token === '**/' ? '(?:.*/)?' : '.*';
    }

    if (token.length > 2 && token.startsWith('[')) {
      return token.replace(/^\[!/, '[^').replaceAll('\\', '\\\\');
    }

    if (token.length > 1 && token.startsWith('{')) {
      return `(?:${token.slice(1, -1).split(',').map(globSource).join('|')})`;
    }

    return token === '?' ? '[^/]' : token.slice(-1).replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
  });
}

function matcherOf(globs: readonly string[], suffix = ''): RegExp {
  return new RegExp(`^(?:${globs.map(globSource).join('|') || '(?!)'})${suffix}$`, 'is');
}

export function realOrAsGiven(options: Places, path: string): string {
  try {
    return resolvePath(options, spelledAsOnDisk(options, path));
  } catch {
    // What cannot be resolved cannot be reached by another name either.
    return isAbsolute(path) ? path : join(options.root, path);
  }
}

export function escapeGlob(path: string): string {
  return path.replace(/[*?[\]{}\\]/g, '\\$&');
}

/** A glob that matches one path. Its backslashes are escapes, so on Windows too it has `/` between its parts. */
function globOf(path: string): string {
  return escapeGlob(withSlashes(path));
}

function absoluteGlob(options: Places, entry: string): string {
  if (!entry.includes('/')) {
    return `${globOf(options.root).replace(/\/$/, '')}/**/${entry}`;
  }

  const fixed = dirname(`${entry.slice(0, entry.search(WILDCARD))}x`);
  const rest = entry.slice(entry.lastIndexOf('/', entry.search(WILDCARD)) + 1);

  return `${globOf(realOrAsGiven(options, fixed)).replace(/\/$/, '')}/${posix.normalize(rest)}`;
}

function tidied(entries: readonly string[]): string[] {
  return entries
    .map((entry) =>
      withSlashes(withPlainRoot(entry.trim())).replace(
        IS_WINDOWS ? /(?<=[^:])\/+(\*\*)?$/ : /(?<=.)\/+(\*\*)?$/,
        '',
      ),
    )
    .filter(Boolean);
}

/** Whether an entry is a name, which matches at any depth, and not a path. */
export function isBareName(entry: string): boolean {
  return tidied([entry]).some((name) => !/\/|^(~|\.\.?)$/.test(name));
}

function isGlob(entry: string): boolean {
  return WILDCARD.test(entry) || isBareName(entry);
}

/** Whether a real path is at or below what one of `entries` names. They are written as in `protectedPaths`. */
export function entryMatcher(places: Places, entries: readonly string[]): (realPath: string) => boolean {
  const globs = tidied(entries).map((entry) =>
    isGlob(entry)
      ? absoluteGlob(places, entry)
      : globOf(realOrAsGiven(places, entry)).replace(/(?<=.)\/$/, ''),
  );
  const pattern = matcherOf(globs.map(normalisedName), '(?:/.*)?');
  const matches = (path: string): boolean => pattern.test(normalisedName(withSlashes(path)));

  return (realPath): boolean => matches(realPath) || (isMacOS() && matches(foldedPath(realPath)));
}

/** A path that does not exist yet keeps the letter case that it was given, which macOS ignores. */
function comparable(path: string): string {
  return isMacOS() ? foldedPath(path) : path;
}

function build(options: ProtectedPathOptions): ProtectedPaths {
  const { root, home, configDirectory } = options;
  const real = (path: string): string => realOrAsGiven(options, path);
  const extra = tidied(options.extra);
  const linkedSecrets = [
    ...USUAL_ENV_FILES.map((name) => join(root, name)),
    ...['config.json', 'credentials.json'].map((name) => join(configDirectory, name)),
  ];
  const paths = [
    ...[configDirectory, join(root, '.banana', 'settings.local.json')].map(real),
    ...SECRETS_AT_HOME.map((name) => real(join(home, name))),
    ...linkedSecrets.filter((path) => real(path) !== path).map(real),
    ...extra.filter((entry) => !isGlob(entry)).map(real),
  ];
  const globs = extra.filter(isGlob).map((entry) => absoluteGlob(options, entry));
  const secretName = matcherOf(SECRET_NAMES);
  const publicName = matcherOf(PUBLIC_NAMES);
  const isListed = entryMatcher(options, extra);
  const isApart = (folder: string): boolean =>
    !isListed(folder) && !paths.some((path) => isWithin(path, folder) || isWithin(folder, path));
  const exceptPaths = [
    join(real(configDirectory), 'skills'),
    ...(options.skillFolders ?? []).map(real).filter(isApart),
  ];

  // A search or a checkpoint asks about every file, and most of `paths` lie nowhere near the workspace.
  const [ownRoot, guarded] = [comparable(root), paths.map(comparable)];
  const isInRoot = (path: string): boolean => isWithin(ownRoot, path);
  const nearRoot = guarded.filter((path) => isInRoot(path) || isWithin(path, ownRoot));

  function covers(path: string): boolean {
    const spelling = comparable(path);
    const name = basename(path);

    return (
      (secretName.test(name) && !publicName.test(name)) ||
      PROJECT_SETTINGS.test(withSlashes(path)) ||
      (extra.length > 0 && isListed(path)) ||
      ((isInRoot(spelling) ? nearRoot : guarded).some((directory) => isWithin(directory, spelling)) &&
        !exceptPaths.some((directory) => isWithin(directory, path)))
    );
  }

  return { covers, paths, exceptPaths, globs };
}

/** Touches the disk only on first use, which keeps it out of start-up. */
export function createProtectedPaths(options: ProtectedPathOptions): ProtectedPaths {
  let built: ProtectedPaths | undefined;

  function list(): ProtectedPaths {
    built ??= build(options);

    return built;
  }

  return {
    covers: (realPath: string): boolean => list().covers(realPath),
    get paths(): readonly string[] {
      return list().paths;
    },
    get exceptPaths(): readonly string[] {
      return list().exceptPaths;
    },
    get globs(): readonly string[] {
      return list().globs;
    },
  };
}
