import { basename, dirname, join } from 'node:path';
import type { ToolOutput } from '../../agent/tool.ts';
import { displayPath } from '../../platform/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { requireExisting, requireFile } from './existing.ts';
import { filterOf } from './glob-filter.ts';
import { type Hit, Hits, parseHit } from './hits.ts';
import { type RipgrepPlace, requireFinished, runRipgrep } from './ripgrep.ts';

/** Bounds the memory that one line can take. */
const MAX_LINE_BYTES = 64 * 1024 * 1024;
const MAX_NAMED_SECRETS = 5;
const TIMEOUT_SECONDS = 30;

const MATCH_FLAGS = [
  '--smart-case',
  '--crlf',
  '--engine=auto',
  '--line-number',
  '--column',
  '--with-filename',
  `--max-columns=${MAX_LINE_BYTES}`,
  '--max-columns-preview',
];

interface Search {
  workspace: Workspace;
  target: Target;
  pattern: string;
  glob?: string;
  encoding?: string;
}

export async function search(
  { workspace, target, pattern, glob, encoding }: Search,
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
  // Ripgrep knows the web's names, where the Windows code pages of Korea and Japan go by others.
  const decoding = encoding
    ? [`--encoding=${encoding.replace(/^cp949$/i, 'euc-kr').replace(/^cp932$/i, 'shift_jis')}`]
    : [];
  const mode = pattern === '' ? ['--files'] : [...MATCH_FLAGS, ...decoding, `--regexp=${pattern}`];
  const filter = await filterOf(glob, folder, place);
  const { covers } = workspace.protectedPaths;
  // A target that is itself protected has been asked about.
  const isGuarded = !covers(target.path);
  const isWanted = (path: string): boolean => filter.allowed?.has(path) ?? true;
  const isSecret = (path: string): boolean => isGuarded && covers(join(place.cwd, path));
  const secrets: string[] = [];
  let candidates = 0;
  const [outcome, listing] = await Promise.all([
    runRipgrep(place, [...mode, ...filter.flags], (record, bytes) => {
      const hit = parseHit(record, bytes);

      if (isWanted(hit.path) && !isSecret(hit.path)) {
        hits.add(hit);
      }
    }),
    // Listed apart from the search, since to tell whether they match would give their contents away.
    runRipgrep(place, ['--files', ...filter.flags], (path) => {
      candidates += isWanted(path) ? 1 : 0;

      if (isWanted(path) && isSecret(path)) {
        secrets.push(join(folder, path));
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

  const lines = hits.first().map((hit) => lineOf(folder, hit));
  const leftOut = hits.total - lines.length;
  const isEmpty = hits.total === 0 && outcome.kind !== 'stopped';
  const cause = timeout.aborted
    ? `after ${TIMEOUT_SECONDS} s. Search a smaller directory`
    : 'by an interrupt';

  return {
    isError: outcome.kind === 'stopped',
    text: joinLines(
      ...lines,
      isEmpty && `No ${hits.kind} in ${target.name} (ignored files are not searched).`,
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

function describeSecrets(paths: string[]): string {
  const named = paths.sort().slice(0, MAX_NAMED_SECRETS).join(', ');
  const more = paths.length > MAX_NAMED_SECRETS ? ', …' : '';

  return `[Left out as protected: ${named}${more}. Naming one as directory asks the user.]`;
}

function lineOf(folder: string, { path, line, text }: Hit): string {
  return line === 0 ? join(folder, path) : `${join(folder, path)}:${line}: ${text}`;
}
