import { basename, dirname, join, sep } from 'node:path';
import type { ToolOutput } from '../../agent/tool.ts';
import { displayPath } from '../../platform/paths.ts';
import { withSlashes } from '../../platform/windows/names.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { requireExisting, requireFile } from './existing.ts';
import { findHits } from './find-hits.ts';
import { filterOf } from './glob-filter.ts';
import type { Hit } from './hits.ts';
import { type RipgrepPlace, requireFinished, runRipgrep } from './ripgrep.ts';
import type { Query } from './search-flags.ts';

const MAX_NAMED_SECRETS = 5;
const TIMEOUT_SECONDS = 30;

export async function search(
  workspace: Workspace,
  target: Target,
  query: Query,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const { pattern, glob } = query;
  const isDirectory = requireExisting(target).isDirectory();

  if (!isDirectory) {
    requireFile(target);
  }

  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const place: RipgrepPlace = {
    workspace,
    cwd: isDirectory ? target.path : dirname(target.path),
    path: isDirectory ? '.' : `./${basename(target.path)}`,
    includesIgnored: query.no_ignore,
    signal: AbortSignal.any([signal, timeout]),
  };
  const folder = displayPath(workspace, place.cwd);
  const ofType = query.type === undefined ? undefined : await filesOfType(place, query.type);
  const filter = await filterOf(glob, folder, place);
  const { covers } = workspace.protectedPaths;
  // A target that is itself protected has been asked about.
  const isGuarded = !covers(target.path);
  const isWanted = (path: string): boolean =>
    (filter.allowed?.has(path) ?? true) && (ofType?.has(path) ?? true);
  // Ripgrep's paths begin with `./`, and to tidy each would take longer than to judge it.
  const absolute = (path: string): string =>
    sep === '/' && place.cwd !== sep && path.startsWith('./')
      ? place.cwd + path.slice(1)
      : join(place.cwd, path);
  const isSecret = (path: string): boolean => isGuarded && covers(absolute(path));
  const secrets: string[] = [];
  let candidates = 0;
  const isShown = (path: string): boolean => isWanted(path) && !isSecret(path);
  const [{ outcome, hits }, listing] = await Promise.all([
    findHits(place, query, filter.flags, isShown),
    // Listed apart from the search, since to tell whether they match would give their contents away.
    runRipgrep(place, ['--files', ...filter.flags], (path) => {
      candidates += isWanted(path) ? 1 : 0;

      if (isWanted(path) && isSecret(path)) {
        secrets.push(withSlashes(join(folder, path)));
      }
    }),
  ]);

  requireFinished(outcome);
  requireFinished(listing);

  if (outcome.kind === 'refused' && hits.total === 0) {
    throw new Error(
      `${outcome.complaint}\nMend the pattern or glob. Put \\ before ( [ { . * + ? to match them as text.`,
    );
  }

  const { shown, leftOut } = hits.page();
  const lines = shown.map((hit) => lineOf(folder, hit));
  const isEmpty = hits.total === 0 && outcome.kind !== 'stopped';
  const cause = timeout.aborted
    ? `after ${TIMEOUT_SECONDS} s. Search a smaller directory`
    : 'by an interrupt';

  return {
    isError: outcome.kind === 'stopped',
    text: joinLines(
      ...lines,
      isEmpty &&
        `No ${pattern ? 'matches' : 'files'} in ${target.name}${query.no_ignore ? '' : ' (ignored files are not searched)'}.`,
      hits.total > 0 && lines.length + leftOut === 0 && `[There are only ${hits.total} ${hits.kind}.]`,
      isEmpty &&
        glob &&
        candidates === 0 &&
        `[No file there fits the glob ${glob}. Write one as *.{ts,tsx} or src/**/*.py.]`,
      leftOut > 0 && `[${leftOut} more ${hits.kind} left out. Narrow the pattern, directory or glob.]`,
      secrets.length > 0 && describeSecrets(secrets),
      outcome.kind === 'unreadable' && '[Some files could not be read.]',
      outcome.kind === 'stopped' && `[Incomplete: the search was stopped ${cause}.]`,
    ),
  };
}

/** Given beside a glob, ripgrep's own flag would widen the search, where it should narrow it. */
async function filesOfType(place: RipgrepPlace, type: string): Promise<Set<string>> {
  const files = new Set<string>();
  const outcome = await runRipgrep(place, ['--files', `--type=${type}`], (file) => files.add(file));

  requireFinished(outcome);

  if (outcome.kind === 'refused' && files.size === 0) {
    throw new Error(`${outcome.complaint}\nUse a glob instead.`);
  }

  return files;
}

function describeSecrets(paths: string[]): string {
  const named = paths.sort().slice(0, MAX_NAMED_SECRETS).join(', ');
  const more = paths.length > MAX_NAMED_SECRETS ? ', …' : '';

  return `[Left out as protected: ${named}${more}. Naming one as directory asks the user.]`;
}

function lineOf(folder: string, { path, line, text, isContext }: Hit): string {
  const mark = isContext ? '-' : ':';

  return withSlashes(join(folder, path)) + (line === 0 ? text : `${mark}${line}${mark} ${text}`);
}
