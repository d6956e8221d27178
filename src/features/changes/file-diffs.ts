/** Reads git's diff into files and hunks. Lines hold one character for each byte, so that none is changed. */
import { concealKeys } from '../../agent/secrets/concealment.ts';
import { type Name, readable } from '../../workspace/checkpoints/names.ts';

/** The flags of the `git diff-tree -r` whose output `parseDiffs` reads. */
export const DIFF_FORMAT = ['--raw', '-z', '--patch', '--find-renames', '--unified=3'];

export const LINK_MODE = '120000';
export const EXECUTABLE_MODE = '100755';
export const SUBMODULE_MODE = '160000';

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

export interface Version {
  name: Name;
  gitMode: string;
  blob: string;
  /** The file's full mode, which a checkpoint knows and git does not. */
  mode?: number;
}

export interface LineHunk {
  /** From `@@` to `@@`. */
  header: string;
  /** How many lines of each version come before it. */
  oldOffset: number;
  newOffset: number;
  /** Each begins with a space, `+`, `-`, or `\` for a missing final line break. */
  lines: string[];
}

export interface FileDiff {
  /** The new name, if there is one. */
  name: Name;
  path: string;
  before?: Version;
  after?: Version;
  /** Git's lines above the hunks. */
  header: string;
  hunks: LineHunk[];
  /** Git gave no lines, since the file is binary or too large. */
  isBinary: boolean;
  isProtected: boolean;
  /** Git ignores the file, and a command wrote it. */
  isIgnored?: boolean;
}

export interface Naming {
  nameOf(gitPath: string): Name;
  isProtected(name: Name): boolean;
}

function decoded(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}

function readSection(section: string, file: FileDiff): void {
  let hunk: LineHunk | undefined;

  for (const line of section.slice(0, -1).split('\n')) {
    const [header, oldStart, oldCount, newStart, newCount] = HUNK_HEADER.exec(line) ?? [];

    if (header) {
      // An empty side is numbered by the line before it.
      const oldOffset = Number(oldStart) - (oldCount === '0' ? 0 : 1);
      const newOffset = Number(newStart) - (newCount === '0' ? 0 : 1);

      hunk = { header, oldOffset, newOffset, lines: [] };
      file.hunks.push(hunk);
    } else if (hunk) {
      hunk.lines.push(line);
    } else {
      file.header += `${decoded(line)}\n`;
      file.isBinary ||= line.startsWith('Binary files ');
    }
  }
}

/** The file's type and not its permissions. */
export function changesKind({ before, after }: Pick<FileDiff, 'before' | 'after'>): boolean {
  return Boolean(before && after && before.gitMode.slice(0, 2) !== after.gitMode.slice(0, 2));
}

/** The output lists the files, and after an empty field gives their diffs in the same order. */
export function parseDiffs(output: Buffer, { nameOf, isProtected }: Naming): FileDiff[] {
  const text = output.toString('latin1');
  const listEnd = text.indexOf('\0\0');
  const fields = listEnd < 0 ? [] : text.slice(0, listEnd).split('\0');
  const sections = text.slice(listEnd + 2).split(/(?<=\n)(?=diff --git )/);
  const files: FileDiff[] = [];
  const version = (name: Name, gitMode = '', blob = ''): Version | undefined =>
    gitMode === '000000' ? undefined : { name, gitMode, blob };

  for (let field = 0, section = 0; field < fields.length; ) {
    const [oldMode, newMode, oldBlob, newBlob, status = ''] = (fields[field++] ?? '').slice(1).split(' ');
    const oldName = nameOf(fields[field++] ?? '');
    const name = status.startsWith('R') ? nameOf(fields[field++] ?? '') : oldName;
    const file: FileDiff = {
      name,
      path: readable(name),
      before: version(oldName, oldMode, oldBlob),
      after: version(name, newMode, newBlob),
      header: '',
      hunks: [],
      isBinary: false,
      isProtected: isProtected(name) || isProtected(oldName),
    };

    // Git shows a file that became a link as one deletion and one addition.
    for (let count = changesKind(file) ? 2 : 1; count > 0; count -= 1) {
      readSection(sections[section++] ?? '', file);
    }

    files.push(file);
  }

  return files;
}

export function countOf({ hunks }: FileDiff, sign: '+' | '-'): number {
  return hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line.startsWith(sign)).length, 0);
}

/** The lines as text with no secret in it. The signs come off first, or they would pass for part of a key. */
export function shownLines(lines: readonly string[], keys: readonly string[]): string[] {
  const lineByLine = keys.flatMap((key) => {
    const [first = '', ...rest] = key.split(/\r?\n/);

    return [first, ...rest.map((line) => first.slice(0, first.indexOf('=') + 1) + line)];
  });
  const texts = concealKeys(decoded(lines.map((line) => line.slice(1)).join('\n')), lineByLine).split('\n');

  return lines.map((line, index) => line.charAt(0) + (texts[index] ?? ''));
}
