/** What the critic is shown, and how much of each part. */

import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Check } from '../../protocol/receipt.ts';
import type { Thresholds } from './verdict.ts';

const TASK_CHARACTERS = 8000;
const PATCH_CHARACTERS = 12_000;
const FILE_CHARACTERS = 10_000;
const ALL_FILES_CHARACTERS = 20_000;
const EVIDENCE_CHARACTERS = 6000;
const COMMAND_CHARACTERS = 300;
const MAX_CHECKS = 20;
export const MAX_FILES = 40;

const FILE_START = /^(?=diff --git )/m;
const HEADER = /^diff --git (.*)/;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

export function splitByFile(patch: string): string[] {
  return patch.split(FILE_START);
}

/** Git quotes a path as C does, with each byte outside ASCII in octal unless told otherwise. */
function unquoted(quoted: string): string {
  const bytes = Buffer.from(quoted.slice(1, -1))
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );

  return Buffer.from(bytes, 'latin1').toString();
}

/** The path of one file's diff, if the text is one. Renames are never asked for, so a header names it twice. */
export function pathOfDiff(diff: string): string | undefined {
  const both = HEADER.exec(diff)?.[1];
  const second = both?.slice((both.length + 1) / 2);

  return (second?.startsWith('"') ? unquoted(second) : second)?.slice('b/'.length);
}

export interface Dossier {
  task: string;
  patch: string;
  /** The changed files, as they are now. */
  files: { path: string; text: string }[];
  /** What their paths start from, where that is not the workspace. */
  directory?: string;
  checks: Check[];
  /** What tests and builds printed. */
  evidence?: string;
  /** What linters printed. */
  lintEvidence?: string;
}

const CUT = '\n[cut here]\n';

function head(text: string, limit: number): string {
  return text.length <= limit ? text : text.slice(0, Math.max(0, limit - CUT.length)) + CUT;
}

/** A test run says most at its end. */
function tail(text: string, limit: number): string {
  return text.length <= limit ? text : CUT + text.slice(CUT.length - limit);
}

/** Short texts stay whole and long ones share the rest, so that one lock file cannot crowd out the fix. */
function share(texts: string[], total: number, each = total): string[] {
  const lengths = texts.map(({ length }) => length).sort((first, second) => first - second);
  let left = total;
  let limit = each;

  for (const [index, length] of lengths.entries()) {
    limit = Math.min(each, Math.floor(left / (lengths.length - index)));

    if (length > limit) {
      break;
    }

    left -= length;
  }

  return texts.map((text) => head(text, limit));
}

/** The critic learns that these files changed, and not what they hold. */
export function withoutFiles(dossier: Dossier, isWithheld: (path: string) => boolean): Dossier {
  const diffs = splitByFile(dossier.patch).map((diff) => {
    const path = pathOfDiff(diff);

    return path && isWithheld(path) ? `${diff.split('\n', 1)[0]}\n[a protected file, not shown]\n` : diff;
  });

  return { ...dossier, patch: diffs.join(''), files: dossier.files.filter(({ path }) => !isWithheld(path)) };
}

/** Keys go before anything is cut, so that no half of one is left. */
export function describe(dossier: Dossier, thresholds: Thresholds, keys: readonly string[]): string {
  const clean = (text = ''): string => concealKeys(text, keys);
  const files = dossier.files.slice(0, MAX_FILES);
  const diffs = splitByFile(clean(dossier.patch)).map((diff) =>
    diff.replace(/^GIT binary patch\n[\s\S]*/m, 'Binary file changed\n'),
  );
  const texts = share(
    files.map(({ text }) => clean(text)),
    ALL_FILES_CHARACTERS,
    FILE_CHARACTERS,
  );

  return JSON.stringify({
    task: head(clean(dossier.task), TASK_CHARACTERS),
    patch: head(
      share(diffs.slice(0, MAX_FILES), PATCH_CHARACTERS).join('') + (diffs.length > MAX_FILES ? CUT : ''),
      PATCH_CHARACTERS,
    ),
    files: files.map(({ path }, index) => ({ path, text: texts[index] })),
    checks: dossier.checks.slice(-MAX_CHECKS).map(({ command, exitCode, stale, masked }) => ({
      command: head(clean(command), COMMAND_CHARACTERS),
      exit_code: exitCode,
      stale,
      masked,
    })),
    test_output: tail(clean(dossier.evidence), EVIDENCE_CHARACTERS) || undefined,
    lint_output: tail(clean(dossier.lintEvidence), EVIDENCE_CHARACTERS) || undefined,
    thresholds,
  });
}
