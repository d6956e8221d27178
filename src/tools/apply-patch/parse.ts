/** Reads the patch format that GPT models write, from `*** Begin Patch` to `*** End Patch`. */

export interface HunkLine {
  sign: ' ' | '-' | '+';
  text: string;
}

export interface Hunk {
  /** Lines above the hunk, outermost first. */
  anchors: string[];
  lines: HunkLine[];
  isAtEnd?: boolean;
}

export interface FileSection {
  action: 'Add' | 'Update' | 'Delete';
  path: string;
  moveTo?: string;
  encoding?: string;
  /** An added file has at most one, of added lines only. */
  hunks: Hunk[];
}

const BEGIN = '*** Begin Patch';
const END = '*** End Patch';
const FILE_HEADER = /^\*\*\* (Add|Update|Delete) File: *(.+)$/;
const FILE_OPTION = /^\*\*\* (Move to|Encoding): *(.+)$/;
const WRAPPER_START = /^(```\w*|(apply_?patch *)?<<-? *['"]?\w+['"]?)$/;
const WRAPPER_END = /^(```|EOF|PATCH|\*\*\* End Patch|)$/;
/** With the line numbers of a unified diff, which this format does without. */
const AROUND_ANCHOR = /^@@( -\d+(,\d+)? \+\d+(,\d+)? @@)? ?| ?@@$/g;
const MAX_QUOTED_CHARACTERS = 80;

function bodyOf(patch: string): { lines: string[]; firstNumber: number } {
  const lines = patch.split(/\r?\n/);
  const begin = lines.findIndex((line) => line.trim() !== '' && !WRAPPER_START.test(line.trim()));
  const end = lines.findLastIndex((line) => line.trim() === END);

  if (lines[begin]?.trim() !== BEGIN) {
    throw new Error(`The patch must start with the line "${BEGIN}".`);
  }

  if (end < 0) {
    throw new Error(
      `The patch must end with the line "${END}". If it was cut off, send it in smaller parts.`,
    );
  }

  if (!lines.slice(end).every((line) => WRAPPER_END.test(line.trim()))) {
    throw new Error(`Text follows "${END}". Send the patch alone, and any command in a call of its own.`);
  }

  return { lines: lines.slice(begin + 1, end), firstNumber: begin + 2 };
}

function openHunk({ hunks }: FileSection, isFresh: boolean): Hunk {
  const last = hunks.at(-1);

  if (last && !last.isAtEnd && !(isFresh && last.lines.length > 0)) {
    return last;
  }

  const hunk: Hunk = { anchors: [], lines: [] };

  hunks.push(hunk);

  return hunk;
}

/** Returns what is wrong with the line, if anything is. */
function addLine(section: FileSection, line: string): string | undefined {
  const { action, hunks } = section;
  const [, option, value] = FILE_OPTION.exec(line.trimEnd()) ?? [];
  const sign = line[0] ?? ' ';

  if (option) {
    section[option === 'Encoding' ? 'encoding' : 'moveTo'] = value;

    return option === 'Encoding' || action === 'Update'
      ? undefined
      : 'only "*** Update File:" can move a file';
  }

  if (action === 'Delete') {
    return 'nothing may follow "*** Delete File:"';
  }

  if (line.trimEnd() === '*** End of File') {
    Object.assign(hunks.at(-1) ?? {}, { isAtEnd: true });
  } else if (action === 'Add') {
    openHunk(section, false).lines.push({ sign: '+', text: line.slice(1) });

    return sign === '+' || line === '' ? undefined : 'each line of an added file starts with +';
  } else if (line.startsWith('@@')) {
    const anchor = line.replace(AROUND_ANCHOR, '');

    openHunk(section, true).anchors.push(...(anchor.trim() ? [anchor] : []));
  } else if (sign === ' ' || sign === '-' || sign === '+') {
    openHunk(section, false).lines.push({ sign, text: line.slice(1) });
  } else if (line !== '\\ No newline at end of file') {
    return 'each line of a hunk starts with a space, - or +';
  }

  return undefined;
}

export function parseSections(patch: string): FileSection[] {
  const { lines, firstNumber } = bodyOf(patch);
  const sections: FileSection[] = [];
  let emptyLines = 0;

  for (const [index, line] of lines.entries()) {
    const section = sections.at(-1);
    // In an update, a line that starts with a space is context, even if it reads like a header.
    const marker = section?.action === 'Update' ? line.trimEnd() : line.trim();
    const [, action, path] = FILE_HEADER.exec(marker) ?? [];

    // Empty lines count only between the lines of a hunk. Elsewhere they are padding.
    if (line === '' || (marker === '' && section?.action !== 'Update')) {
      emptyLines += 1;
      continue;
    }

    if (path) {
      sections.push({ action: action as FileSection['action'], path, hunks: [] });
    } else if (marker !== BEGIN && marker !== END) {
      const isInHunk = /^[ +-]/.test(line) && section?.hunks.at(-1) !== undefined;
      const problem = section
        ? [...Array<string>(isInHunk ? emptyLines : 0).fill(''), line]
            .map((each) => addLine(section, each))
            .at(-1)
        : 'a file starts with "*** Add File: ", "*** Update File: " or "*** Delete File: "';

      if (problem) {
        throw new Error(
          `Line ${firstNumber + index} of the patch is \`${line.slice(0, MAX_QUOTED_CHARACTERS)}\`, but ${problem}.`,
        );
      }
    }

    emptyLines = 0;
  }

  for (const section of sections) {
    section.hunks = section.hunks.filter((hunk) => hunk.lines.length > 0);

    if (section.action === 'Update' && section.hunks.length === 0 && !section.moveTo) {
      throw new Error(`The update of ${section.path} has no lines.`);
    }
  }

  if (sections.length === 0) {
    throw new Error('The patch names no file.');
  }

  return sections;
}

/** The hunk's lines as they are before it (`-`) or after it (`+`). */
export function sideOf({ lines }: Pick<Hunk, 'lines'>, side: '-' | '+'): string[] {
  return lines.filter(({ sign }) => sign === ' ' || sign === side).map(({ text }) => text);
}
