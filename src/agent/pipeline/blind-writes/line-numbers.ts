/** Tells `read_file`'s numbering, written back, from a table whose first column counts. */
import { type Message, textOf } from '../../../protocol/messages.ts';
import type { TextChange } from '../../tool.ts';

const AS_READ = /^ *(\d+)(?:\t(.*))?$/s;
/** Models also turn the tab into what other tools print. In a text, that could be a list. */
const IN_ANY_STYLE = /^ *(\d+)(?:(?:\t| ?[:|→│]| )(.*))?$/s;
/** No line of these begins with its own number. */
const SOURCE_FILE =
  /\.(?:[cm]?[jt]sx?|json|py|rb|go|rs|java|kt|swift|c|h|cc|cpp|hpp|cs|php|sh|lua|sql|s?css|html|xml|vue|svelte|ya?ml|toml)$/i;
const TABLE_FILE = /\.(?:tsv|tab|csv)$/i;

interface NumberedLine {
  line: string;
  number: number;
  text: string;
  /** Counted from 1. */
  position: number;
}

/** Stretches of lines whose numbers go up by one. */
function runsIn(lines: string[], pattern: RegExp): NumberedLine[][] {
  const runs: NumberedLine[][] = [];

  for (const [index, line] of lines.entries()) {
    const [, digits, text = ''] = pattern.exec(line) ?? [];
    const last = runs.at(-1)?.at(-1);

    if (digits) {
      const numbered = { line, number: Number(digits), text: text.trim(), position: index + 1 };

      if (last?.position === index && last.number + 1 === numbered.number) {
        runs.at(-1)?.push(numbered);
      } else {
        runs.push([numbered]);
      }
    }
  }

  return runs;
}

function linesOf(text: string): string[] {
  return text.replace(/^\ufeff/, '').split(/\r?\n/);
}

export function hasLineNumbers(
  { path, before = '', after }: TextChange,
  messages: readonly Message[],
): boolean {
  const isSource = SOURCE_FILE.test(path);
  const isTable = TABLE_FILE.test(path);
  const lines = linesOf(after);
  const runs = runsIn(lines, isSource ? IN_ANY_STYLE : AS_READ);

  if (!runs.some((run) => run.some(({ text }) => text !== ''))) {
    return false;
  }

  const oldLines = new Set(linesOf(before));
  const oldTexts = new Set([...oldLines].map((line) => line.trim()));
  // A new table may well be made by numbering a list that was read.
  const pages = messages.filter(
    (message) => message.role === 'tool' && message.seen && (!isTable || message.seen.path === path),
  );
  const read = new Set(pages.flatMap((page) => textOf(page).split('\n')));

  return runs.some((run) => {
    const added = run.filter(({ line, text }) => text !== '' && !oldLines.has(line));
    const copied = added.filter(({ line, text }) => read.has(line) || (!isTable && oldTexts.has(text)));
    const countsLines = added.some(({ line, number, position }) => number === position && AS_READ.test(line));

    return (isSource && countsLines) || (copied.length > 0 && copied.length * 2 >= added.length);
  });
}
