/** Finds the protected files that a line would read without giving them to a program as an operand. */
import { resolve } from 'node:path';
import { rulesOf } from '../config/rules.ts';
import { isDirectory, isPresent } from '../platform/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { placeOf } from './places.ts';
import { realPathFrom } from './shell/globs.ts';
import type { FilePart, Part, ProgramPart } from './shell/parts.ts';
import { findListing } from './shell/programs/searchers.ts';
import type { PolicyScope } from './verdict.ts';

const MAX_WORDS = 2000;
const MAX_FILES = 10_000;
const MAX_LISTINGS = 16;

const INTERPRETER = /^(node|tsx|deno|bun|python[\d.]*|ruby|perl|php|lua|Rscript)$/;
const INLINE_CODE = /^(-[a-zA-Z]?[cepr]|--eval|--print|eval|-)$/;
const LEFT_OUT = /(--exclude[= ]|grep -v\w* |(!|-not) -(name|path) |:[!^])\S+|-(name|path) \S+ -prune/g;
const WORD_BREAK = /[\s"'`=;|&()<>,[\]\\]+/;

const SHOWS_PATCH = /^(-[pu]|--patch.*|-U\d+|--unified.*)$/;
const SHOWS_NAMES = /^(-s|--no-patch|--quiet|--raw|--name-(only|status)|--(num|short|dir)?stat.*)$/;
const LAYOUT = /^--(oneline|graph|relative|format=|pretty|ignore-submodules)/;

interface Line {
  workspace: Workspace;
  text: string;
  cwd: string;
  parts: readonly Part[];
}

function readsUnknownPath(part: Part): boolean {
  return part.kind === 'file' && part.path === undefined && part.access === 'read';
}

function runsInlineCode(part: Part): boolean {
  if (part.kind !== 'program' || !INTERPRETER.test(part.name)) {
    return false;
  }

  return part.words.length === 1 || part.words.some(({ value = '' }) => INLINE_CODE.test(value));
}

/** As in `f=.env; cat $f`, or in the code after `node -e`. */
function spelledOut({ workspace, text, cwd, parts }: Line): string[] {
  if (!parts.some((part) => readsUnknownPath(part) || runsInlineCode(part))) {
    return [];
  }

  const known = new Set(parts.map((part) => part.kind === 'file' && part.path));

  return [...new Set(text.replace(LEFT_OUT, '').split(WORD_BREAK))]
    .slice(0, MAX_WORDS)
    .flatMap(
      (word) =>
        realPathFrom(
          cwd,
          word.replace(/^(~|\$HOME)(?=\/)/, () => workspace.home),
        ) ?? [],
    )
    .filter((path) => !known.has(path) && isPresent(path));
}

/** What the program, or with no program the whole line, looks at. A folder that is entered counts. */
function listedBy({ parts }: Line, program?: ProgramPart): string[] {
  return parts.flatMap((part) =>
    part.kind === 'file' && part.access === 'list' && part.text === (program ?? part).text
      ? (part.path ?? [])
      : [],
  );
}

/** The files whose text `git diff`, `git show` or `git log -p` would print. */
async function shownByGit(line: Line, program: ProgramPart): Promise<string[]> {
  const [subcommand = '', ...args] = (program.plainWords ?? []).slice(1).map(({ value = '' }) => value);
  const has = (option: RegExp): boolean => args.some((word) => option.test(word));
  const showsText = has(SHOWS_PATCH) || (subcommand !== 'log' && !has(SHOWS_NAMES));
  const isPlain =
    program.conduct === 'reads' &&
    line.parts.every(
      (part) =>
        part.text !== program.text ||
        part.kind === 'program' ||
        (part.kind === 'file' && part.access !== 'write'),
    );
  const cwd = listedBy(line, program).at(-1);

  if (!/^(diff|show|log)$/.test(subcommand) || !showsText || !isPlain || !cwd) {
    return [];
  }

  const { changedFiles } = await import('./probes.ts');
  const selection = args.filter(
    (word) => ![SHOWS_PATCH, SHOWS_NAMES, LAYOUT].some((option) => option.test(word)),
  );

  return changedFiles(line.workspace, subcommand, selection, cwd);
}

/** The files that `find` would hand to a reader, through `-exec`, `xargs` or a substitution. */
async function handedOnByFind(line: Line, program: ProgramPart): Promise<string[]> {
  const args = line.parts.some(readsUnknownPath) ? findListing(program.words.slice(1)) : undefined;
  const start = /^[-(!]/.test(args?.[0] ?? '-') ? '.' : (args?.[0] ?? '.');
  const [reached] = listedBy(line, program);
  const cwd = [line.cwd, ...listedBy(line)].find((folder) => realPathFrom(folder, start) === reached);

  if (!args || !cwd) {
    return [];
  }

  const { foundFiles } = await import('./probes.ts');

  return ((await foundFiles(line.workspace, args, cwd)) ?? []).map((name) => resolve(cwd, name));
}

/** Only listings are run to find them. One that fails or passes a limit finds nothing. */
export async function indirectReads(
  { workspace, permissionState }: PolicyScope,
  text: string,
  cwd: string,
  parts: readonly Part[],
): Promise<FilePart[]> {
  // Under YOLO, only a deny rule would care.
  if (permissionState.yolo && rulesOf(permissionState.rules, 'deny', 'path').length === 0) {
    return [];
  }

  const line: Line = { workspace, text, cwd, parts };
  const programs = parts.filter((part) => part.kind === 'program');
  const reads = (reader: string, paths: string[]): FilePart[] =>
    [...new Set(paths)]
      .filter((path) => placeOf(workspace, path, 'read') === 'protected' && !isDirectory(path))
      .map((path) => ({ kind: 'file', text: reader, path, access: 'read' }));
  let found = reads(text, spelledOut(line));

  for (const program of programs
    .filter(({ name }) => name === 'git' || name === 'find')
    .slice(0, MAX_LISTINGS)) {
    const list = program.name === 'git' ? shownByGit : handedOnByFind;

    found = found.concat(reads(program.text, await list(line, program)));
  }

  return found.slice(0, MAX_FILES);
}
