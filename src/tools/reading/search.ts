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
  const outcome = await runRipgrep(place, [...mode, ...filter.flags], (record) => {
    const hit = parseHit(record);

    if (filter.allowed?.has(hit.path) ?? true) {
      hits.add(hit);
    }
  });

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

function lineOf(folder: string, { path, line, text }: Hit): string {
  return line === 0 ? join(folder, path) : `${join(folder, path)}:${line}: ${text}`;
}
