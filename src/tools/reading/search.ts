import { basename, dirname, join } from 'node:path';
import type { ToolOutput } from '../../agent/tool.ts';
import { displayPath } from '../../workspace/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { requireExisting, requireFile } from './existing.ts';
import { type Hit, Hits, parseHit } from './hits.ts';
import { type RipgrepPlace, runRipgrep } from './ripgrep.ts';

const MAX_COLUMNS = 300;
const MAX_NAMED_SECRETS = 5;
const TIMEOUT_SECONDS = 30;

const MATCH_FLAGS = [
  '--smart-case',
  '--crlf',
  '--engine=auto',
  '--line-number',
  '--with-filename',
  `--max-columns=${MAX_COLUMNS}`,
  '--max-columns-preview',
];

interface Search {
  workspace: Workspace;
  target: Target;
  pattern: string;
  glob?: string;
}

export async function search(
  { workspace, target, pattern, glob }: Search,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const isDirectory = requireExisting(target).isDirectory();

  if (!isDirectory) {
    requireFile(target);
  }

  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const place: RipgrepPlace = {
    workspace,
    cwd: isDirectory ? target.path : dirname(target.path),
    path: isDirectory ? '.' : `./${basename(target.path)}`,
    signal: AbortSignal.any([signal, timeout]),
  };
  const folder = displayPath(workspace, place.cwd);
  const hits = new Hits(pattern === '' ? 'files' : 'matches');
  const mode = pattern === '' ? ['--files'] : [...MATCH_FLAGS, `--regexp=${pattern}`];
  const filter = await filterOf(glob, folder, place);
  const { covers } = workspace.protectedPaths;
  // A target that is itself protected has been asked about.
  const isGuarded = !covers(target.path);
  const isWanted = (path: string): boolean => filter.allowed?.has(path) ?? true;
  const isSecret = (path: string): boolean => isGuarded && covers(join(place.cwd, path));
  const secrets: string[] = [];
  const [outcome] = await Promise.all([
    runRipgrep(place, [...mode, ...filter.flags], (record) => {
      const hit = parseHit(record);

      if (isWanted(hit.path) && !isSecret(hit.path)) {
        hits.add(hit);
      }
    }),
    // Listed apart from the search, since to tell whether they match would give their contents away.
    runRipgrep(place, ['--files', ...filter.flags], (path) => {
      if (isWanted(path) && isSecret(path)) {
        secrets.push(join(folder, path));
      }
    }),
  ]);

  if (outcome.kind === 'refused' && hits.total === 0) {
    throw new Error(
      `${outcome.complaint}\nMend the pattern or glob. Put \\ before ( [ { . * + ? to match them as text.`,
    );
  }

  const lines = hits.first().map((hit) => lineOf(folder, hit));
  const leftOut = hits.total - lines.length;
  const cause = timeout.aborted
    ? `after ${TIMEOUT_SECONDS} s. Search a smaller directory`
    : 'by an interrupt';

  return {
    isError: outcome.kind === 'stopped',
    text: joinLines(
      ...lines,
      hits.total === 0 && `No ${hits.kind} in ${target.name} (ignored files are not searched).`,
      leftOut > 0 && `[${leftOut} more ${hits.kind} left out. Narrow the pattern, directory or glob.]`,
      secrets.length > 0 && describeSecrets(secrets),
      outcome.kind === 'unreadable' && '[Some files could not be read.]',
      outcome.kind === 'stopped' && `[Incomplete: the search was stopped ${cause}.]`,
    ),
  };
}

/**
 * Ripgrep's `--glob` overrides ignore files. A file type does not, but it knows only file names, so a glob
 * with a directory in it needs a first pass to learn which files are not ignored.
 */
async function filterOf(
  glob: string | undefined,
  folder: string,
  place: RipgrepPlace,
): Promise<{ flags: string[]; allowed?: Set<string> }> {
  if (glob === undefined) {
    return { flags: [] };
  }

  const name = glob.replace(/^\*\*\//, '');

  if (!/[/:]|^!/.test(name)) {
    return { flags: [`--type-add=wanted:${name}`, '--type=wanted'] };
  }

  const path = glob.replace(/^\.\//, '');
  // Models write the glob from the workspace root as often as from the directory.
  const fromFolder = path.startsWith(`${folder}/`) ? [path.slice(folder.length)] : [];
  const allowed = new Set<string>();

  await runRipgrep(place, ['--files'], (file) => allowed.add(file));

  return { flags: [path, ...fromFolder].map((each) => `--glob=${each}`), allowed };
}

function describeSecrets(paths: string[]): string {
  const named = paths.sort().slice(0, MAX_NAMED_SECRETS).join(', ');
  const more = paths.length > MAX_NAMED_SECRETS ? ', …' : '';

  return `[Left out as protected: ${named}${more}. Naming one as directory asks the user.]`;
}

function lineOf(folder: string, { path, line, text }: Hit): string {
  return line === 0 ? join(folder, path) : `${join(folder, path)}:${line}: ${text}`;
}
